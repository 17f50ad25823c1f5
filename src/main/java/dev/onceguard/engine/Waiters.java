package dev.onceguard.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.onceguard.IdempotencyException;
import dev.onceguard.record.Bid;
import dev.onceguard.store.Stages;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/** Lets a bounded number of duplicates wait for a running try, by claiming again on a schedule. */
final class Waiters {
    // A waiter asks often at first, when a double click's answer is near, and then spares the store.
    private static final long FIRST_PAUSE = MILLISECONDS.toNanos(10);
    private static final long LONGEST_PAUSE = MILLISECONDS.toNanos(200);

    private final Semaphore places;

    Waiters(int most) {
        this.places = new Semaphore(most);
    }

    /** Gives the first result that is not {@code in_progress}, or that one when the time is up. */
    CompletableFuture<Decision> outwait(
            Decision refused, Supplier<CompletableFuture<Decision>> claim, Duration patience, Executor executor) {
        if (!places.tryAcquire()) {
            return completedFuture(refused);
        }
        long deadline = System.nanoTime() + patience.toNanos();
        CompletableFuture<Decision> result = new CompletableFuture<>();
        claimAfter(refused, FIRST_PAUSE, deadline, claim, executor, result);
        return result.whenComplete((last, failure) -> places.release());
    }

    /** Each round completes the one result or schedules the next round, so that a long wait builds no chain of stages. */
    @SuppressWarnings("FutureReturnValueIgnored") // Its outcome is passed to the result.
    private static void claimAfter(
            Decision refused,
            long pause,
            long deadline,
            Supplier<CompletableFuture<Decision>> claim,
            Executor executor,
            CompletableFuture<Decision> result) {
        Executor later =
                CompletableFuture.delayedExecutor(Math.min(pause, deadline - System.nanoTime()), NANOSECONDS, executor);
        CompletableFuture.supplyAsync(() -> Thread.currentThread().isInterrupted(), later)
                .thenCompose(interrupted -> (interrupted ? completedFuture(refused) : claim.get()).thenAccept(found -> {
                    if (found.bid() == Bid.IN_PROGRESS && !interrupted && deadline - System.nanoTime() > 0) {
                        claimAfter(refused, Math.min(2 * pause, LONGEST_PAUSE), deadline, claim, executor, result);
                    } else {
                        result.complete(found);
                    }
                }))
                .exceptionally(failure -> {
                    if (Stages.cause(failure) instanceof IdempotencyException) {
                        // The store has failed. What is known is that the first try has started.
                        result.complete(refused);
                    }
                    result.completeExceptionally(failure);
                    return null;
                });
    }
}
