package dev.onceguard.store.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.onceguard.store.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import lombok.RequiredArgsConstructor;

/**
 * Keeps one wire open. Callers wait for an opening no longer than the store timeout, and then the next caller starts another.
 * The slow one goes on beside it and whichever is ready first is used, since a credentials provider may take seconds.
 */
@RequiredArgsConstructor
@SuppressWarnings("FutureReturnValueIgnored") // Only the callbacks matter.
final class Reconnector implements AutoCloseable {
    private static final ThreadFactory OPENERS = Threads.named("connect");

    /** It may block for as long as the driver's own timeouts allow. */
    private final Callable<Wire> connector;

    private final Duration timeout;

    private volatile CompletableFuture<WatchedWire> current = failedFuture(new IOException("Not yet connected"));
    private boolean closed;

    CompletableFuture<WatchedWire> get() {
        CompletableFuture<WatchedWire> seen = current;
        return isOpenOrOpening(seen) ? seen : reopen();
    }

    private static boolean isOpenOrOpening(CompletableFuture<WatchedWire> wire) {
        return !wire.isDone()
                || (!wire.isCompletedExceptionally() && wire.join().isOpen());
    }

    private CompletableFuture<WatchedWire> reopen() {
        CompletableFuture<WatchedWire> before;
        CompletableFuture<WatchedWire> next = new CompletableFuture<>();
        synchronized (this) {
            if (closed) {
                return failedFuture(new IOException("The store is closed"));
            }
            if (isOpenOrOpening(current)) {
                return current;
            }
            before = current;
            current = next.orTimeout(timeout.toNanos(), NANOSECONDS);
        }
        open(next);
        before.thenAccept(Wire::close);
        return next;
    }

    private void open(CompletableFuture<WatchedWire> waiters) {
        OPENERS.newThread(() -> {
                    try {
                        adopt(new WatchedWire(connector.call(), timeout, () -> open(new CompletableFuture<>())));
                    } catch (Throwable e) {
                        waiters.completeExceptionally(e);
                    }
                })
                .start();
    }

    private void adopt(WatchedWire wire) {
        CompletableFuture<WatchedWire> before;
        boolean wanted;
        synchronized (this) {
            before = current;
            wanted = !closed
                    && (!before.isDone()
                            || !isOpenOrOpening(before)
                            || before.join().isInDoubt());
            if (wanted) {
                current = completedFuture(wire);
            }
        }
        if (!wanted) {
            wire.close();
        } else if (!before.complete(wire)) {
            before.thenAccept(Wire::close);
        }
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        current.completeExceptionally(new IOException("The store is closed"));
        current.thenAccept(Wire::close);
    }
}
