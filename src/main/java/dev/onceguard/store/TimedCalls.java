package dev.onceguard.store;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import lombok.RequiredArgsConstructor;

/** Runs blocking driver calls on threads of its own, and gives each the store timeout. */
@RequiredArgsConstructor
public final class TimedCalls implements AutoCloseable {
    // More threads than the usual connection pool has connections, so that the pool stays the limit.
    private final ThreadPoolExecutor workers = Threads.pool("store", 64, 10_000);
    private final Duration timeout;

    /** Whether to interrupt a call that was given up, which frees its thread from a pool or a driver's long wait. */
    private final boolean interruptible;

    public <T> T call(Callable<T> call) {
        PendingCall<T> pending = new PendingCall<>();
        Future<?> task;
        try {
            task = workers.submit(() -> run(call, pending));
        } catch (RejectedExecutionException e) {
            throw new StoreException("Too many calls are waiting for the store", false);
        }
        try {
            return pending.await(timeout);
        } catch (StoreException e) {
            task.cancel(interruptible);
            throw e;
        }
    }

    private static <T> void run(Callable<T> call, PendingCall<T> pending) {
        try {
            if (pending.take()) {
                pending.succeed(call.call());
            }
        } catch (StoreException e) {
            pending.fail(e);
        } catch (Exception e) {
            pending.fail(StoreException.from(e, true));
        }
    }

    @Override
    public void close() {
        workers.shutdown();
    }
}
