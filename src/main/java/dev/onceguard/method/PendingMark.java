package dev.onceguard.method;

import java.util.concurrent.Callable;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * Marks the response of an unguarded handler whose bean method waits for someone else. With no mark its client would drop the
 * key, and could pay again beside a payment that is still to be confirmed.
 */
@RequiredArgsConstructor
public final class PendingMark {
    private static final ThreadLocal<@Nullable Runnable> HANDED = new ThreadLocal<>();

    /** Marks the response of the calling thread's request, if it has one. */
    private final Runnable ofThread;

    /** Runs blocking code for reactive code, whose response no thread has. */
    public static <T extends @Nullable Object> T by(Runnable mark, Callable<T> code) throws Exception {
        HANDED.set(mark);
        try {
            return code.call();
        } finally {
            HANDED.remove();
        }
    }

    void set() {
        Runnable handed = HANDED.get();
        (handed != null ? handed : ofThread).run();
    }
}
