package dev.onceguard.store.redis;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.onceguard.store.Threads;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.springframework.util.concurrent.FutureUtils;

/** Keeps one pipe open, and opens another when it breaks. */
final class PipeSource implements AutoCloseable {
    private final ExecutorService opener = Executors.newCachedThreadPool(Threads.named("connect"));
    private final Callable<Pipe> connector;
    private final Duration timeout;
    private volatile @Nullable CompletableFuture<Pipe> pipe;

    /** Starts to connect at once, so that the first request does not pay for loading the driver. */
    PipeSource(Callable<Pipe> connector, Duration timeout) {
        this.connector = connector;
        this.timeout = timeout;
        pipe = open();
    }

    /** Connects on another thread: a frozen server can hold a driver's handshake far past the store timeout. */
    private CompletableFuture<Pipe> open() {
        return FutureUtils.callAsync(connector, opener);
    }

    Pipe get() throws ExecutionException, InterruptedException, TimeoutException {
        CompletableFuture<Pipe> current = pipe;
        if (current == null
                || current.isCompletedExceptionally()
                || (current.isDone() && !current.join().isUsable())) {
            discard();
            current = open();
            pipe = current;
        }
        return current.get(timeout.toNanos(), NANOSECONDS);
    }

    /** Closes the pipe, now or when it has opened. That also frees a thread that is blocked on it. */
    @SuppressWarnings("FutureReturnValueIgnored") // A pipe that never opened needs no closing.
    void discard() {
        CompletableFuture<Pipe> old = pipe;
        pipe = null;
        if (old != null) {
            old.thenAccept(Pipe::close);
        }
    }

    @Override
    public void close() {
        opener.shutdown();
        discard();
    }
}
