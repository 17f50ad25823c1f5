package dev.onceguard.steps;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Threads;
import dev.onceguard.store.TimedStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;

/** Looks for operations that are due, and has a few threads take them up. */
public final class Finisher implements SmartLifecycle {
    private static final Duration INTERVAL = Duration.ofMillis(250);

    /** It bounds the share of an instance that a backlog takes from live requests. */
    private static final int TRIES_FOR_A_THREAD_AND_LOOK = 8;

    private final Resumer resumer;
    private final DueWork work;
    private final int threads;
    private final Semaphore idle;

    private boolean wanted;
    private volatile Threads.@Nullable Repeated timer;

    public Finisher(Resumer resumer, TimedStore store, int threads) {
        this.resumer = resumer;
        this.work = new DueWork(store, resumer);
        this.threads = threads;
        this.idle = new Semaphore(threads);
    }

    /** The application is ready. */
    public synchronized void begin() {
        wanted = threads > 0 && resumer.hasMethods();
        start();
    }

    /** Spring also calls this to go on after a stop. */
    @Override
    public synchronized void start() {
        if (wanted && timer == null) {
            Executor pool = Executors.newCachedThreadPool(Threads.named("finishing"));
            timer = Threads.repeat("due", INTERVAL, () -> look(pool));
        }
    }

    private void look(Executor pool) {
        try {
            List<RecordId> due = new ArrayList<>(work.next(threads * TRIES_FOR_A_THREAD_AND_LOOK));
            // Other instances see the same, and each should start elsewhere.
            Collections.shuffle(due);
            for (RecordId id : due) {
                idle.acquire();
                pool.execute(() -> resume(id));
            }
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        } catch (StoreException logged) {
            // The next look tries again.
        }
    }

    private void resume(RecordId id) {
        try {
            if (isRunning()) {
                resumer.resume(id);
            }
        } finally {
            idle.release();
        }
    }

    @Override
    public boolean isRunning() {
        return timer != null;
    }

    @Override
    public synchronized void stop() {
        Threads.Repeated running = timer;
        timer = null;
        if (running != null) {
            running.close();
        }
    }

    /** It starts no more tries, and lets those under way end while everything that they need is still running. */
    @Override
    public void stop(Runnable stopped) {
        stop();
        Threads.named("finishing-end")
                .newThread(() -> {
                    idle.acquireUninterruptibly(threads);
                    idle.release(threads);
                    stopped.run();
                })
                .start();
    }
}
