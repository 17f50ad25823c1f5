package dev.onceguard.store;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;

/** A store call that another thread makes, so that its caller can give up on time whatever the driver does. */
public final class PendingCall<T> {
    private final CompletableFuture<T> result = new CompletableFuture<>();
    private final AtomicBoolean taken = new AtomicBoolean();

    /** Returns false if the caller has given up, in which case the call must not be sent. */
    public boolean take() {
        return taken.compareAndSet(false, true);
    }

    public boolean isAnswered() {
        return result.isDone();
    }

    public void succeed(T value) {
        result.complete(value);
    }

    public void fail(StoreException failure) {
        result.completeExceptionally(failure);
    }

    /** Waits through an interrupt and keeps its flag: the record of interrupted work must still end. */
    public T await(Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return result.get(deadline - System.nanoTime(), NANOSECONDS);
                } catch (InterruptedException e) {
                    interrupted = true;
                } catch (ExecutionException e) {
                    throw (StoreException) requireNonNull(e.getCause());
                } catch (TimeoutException e) {
                    throw new StoreException("No reply within " + timeout.toMillis() + " ms", !take());
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
