package dev.onceguard.store;

import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;

/** Turns a blocking driver's calls into stages, by making them on threads of its own. */
public final class BlockingCalls implements AutoCloseable {
    private final ExecutorService workers;
    /** Whether to interrupt a call that timed out, which frees its thread from a pool or a driver's long wait. */
    private final boolean interruptible;

    /** It has more threads than the usual connection pool has connections, so that the pool stays the limit. */
    public BlockingCalls(boolean interruptible) {
        this(Threads.pool("store", 64, 10_000), interruptible);
    }

    public BlockingCalls(ExecutorService workers, boolean interruptible) {
        this.workers = workers;
        this.interruptible = interruptible;
    }

    public <T> CompletableFuture<T> submit(Callable<T> call) {
        CompletableFuture<Future<?>> task = new CompletableFuture<>();
        PendingCall<T> pending = new PendingCall<>(() -> task.join().cancel(interruptible));
        try {
            task.complete(workers.submit(() -> run(call, pending)));
        } catch (RejectedExecutionException e) {
            return failedFuture(new StoreException("Too many calls are waiting for the store", false));
        }
        return pending;
    }

    private static <T> void run(Callable<T> call, PendingCall<T> pending) {
        try {
            if (pending.take()) {
                pending.complete(call.call());
            }
        } catch (Throwable e) {
            pending.completeExceptionally(StoreException.from(e, true));
        }
    }

    @Override
    public void close() {
        workers.shutdown();
    }
}
