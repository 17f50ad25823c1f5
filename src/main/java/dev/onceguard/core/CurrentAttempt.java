package dev.onceguard.core;

import dev.onceguard.Attempt;
import java.util.UUID;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/** The attempt of the innermost guarded work on each thread. */
public final class CurrentAttempt {
    private static final ThreadLocal<@Nullable Supplier<Attempt>> CURRENT = new ThreadLocal<>();

    private CurrentAttempt() {}

    /** Returns what puts the outer attempt back. */
    public static Runnable enter(Supplier<Attempt> attempt) {
        Supplier<Attempt> outer = CURRENT.get();
        CURRENT.set(attempt);
        return () -> CURRENT.set(outer);
    }

    public static @Nullable Object during(Supplier<Attempt> attempt, MethodInvocation work) throws Throwable {
        Runnable leave = enter(attempt);
        try {
            return work.proceed();
        } finally {
            leave.run();
        }
    }

    /** For work that runs with no key: it is like no other, so its derived key is random. */
    public static Supplier<Attempt> unguarded() {
        return SingletonSupplier.of(
                () -> new Attempt(1, UUID.randomUUID().toString().replace("-", "")));
    }

    public static Attempt get() {
        Supplier<Attempt> attempt = CURRENT.get();
        if (attempt == null) {
            throw new IllegalStateException("No guarded work is running on this thread");
        }
        return attempt.get();
    }
}
