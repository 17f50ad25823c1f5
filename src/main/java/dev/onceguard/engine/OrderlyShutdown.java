package dev.onceguard.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.store.Threads;
import java.util.concurrent.locks.LockSupport;
import lombok.RequiredArgsConstructor;
import org.springframework.context.SmartLifecycle;

/**
 * Holds the store's connections open until running work has ended and the backlog is stored. Spring bounds the wait by
 * {@code spring.lifecycle.timeout-per-shutdown-phase}.
 */
@RequiredArgsConstructor
public final class OrderlyShutdown implements SmartLifecycle, AutoCloseable {
    private final Engine engine;
    private volatile boolean running;
    private volatile boolean closed;

    /** After web servers, listeners and executors have stopped, and before Redis connection factories, at 0. */
    @Override
    public int getPhase() {
        return 1;
    }

    @Override
    public void start() {
        running = true;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public void stop() {
        running = false;
    }

    @Override
    public void stop(Runnable stopped) {
        stop();
        Threads.named("shutdown")
                .newThread(() -> {
                    while (!engine.isIdle() && !closed) {
                        LockSupport.parkNanos(MILLISECONDS.toNanos(20));
                    }
                    stopped.run();
                })
                .start();
    }

    @Override
    public void close() {
        closed = true;
    }
}
