package dev.onceguard.run;

import dev.onceguard.Attempt;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/** The innermost guarded work on each thread. */
public final class CurrentWork {
    /** The run is null for work that has no key, whose evidence is that of any work around it. */
    public record Entry(@Nullable Run run, Supplier<Attempt> attempt, Evidence evidence, Trace trace) {
        /** Makes this thread the work's too, and returns what undoes that. */
        public Runnable enter() {
            return run != null ? run.enter() : CurrentWork.enter(this);
        }
    }

    private static final ThreadLocal<@Nullable Entry> CURRENT = new ThreadLocal<>();

    private CurrentWork() {}

    /** Returns what puts the outer work back. */
    static Runnable enter(Entry work) {
        Entry outer = CURRENT.get();
        Runnable leaveEvidence = work.evidence().enter();
        CURRENT.set(work);
        return () -> {
            CURRENT.set(outer);
            leaveEvidence.run();
        };
    }

    /** Runs work that has no key. */
    public static @Nullable Object unguarded(GuardedCall work, Trace trace) throws Throwable {
        Runnable leave =
                enter(new Entry(null, SingletonSupplier.of(CurrentWork::randomAttempt), Evidence.current(), trace));
        try {
            return work.proceed();
        } finally {
            leave.run();
        }
    }

    /** Work that has no key is like no other, so its derived key is random. */
    public static Attempt randomAttempt() {
        return new Attempt(1, UUID.randomUUID().toString().replace("-", ""));
    }

    public static Attempt attempt() {
        return entry().attempt().get();
    }

    /** Returns null within work that has no key. */
    public static @Nullable Run run() {
        return entry().run();
    }

    /** As {@link #run}, and null outside any work too. */
    public static @Nullable Run outerRun() {
        Entry entry = CURRENT.get();
        return entry == null ? null : entry.run();
    }

    public static Entry entry() {
        Entry entry = CURRENT.get();
        if (entry == null) {
            throw new Misuse(
                    "No guarded work is running on this thread. Steps and the current attempt"
                            + " belong inside an @Idempotent method or IdempotencyGuard.run, on the work's own thread. Take steps out of futures and parallel streams");
        }
        return entry;
    }
}
