package dev.onceguard.steps;

import dev.onceguard.run.StoreClient;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Stages;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;

/** Looks for operations that are due, and has a few threads take them up. */
public final class Finisher implements SmartLifecycle {
    private static final Duration INTERVAL = Duration.ofMillis(250);

    /** It bounds the share of an instance that a backlog takes from live requests. */
    private static final int TRIES_FOR_A_THREAD_AND_LOOK = 8;

    /** A key can be used anew, for a method that this instance has. */
    private static final Duration FORGET_FOREIGN = Duration.ofHours(1);

    private final Resumer resumer;
    private final StoreClient store;
    private final int threads;
    private final Semaphore idle;

    // Only the timer's thread uses these two.
    private Set<RecordId> foreign = Set.of();
    private long foreignSince = System.nanoTime();

    private boolean wanted;
    private volatile Threads.@Nullable Repeated timer;

    public Finisher(Resumer resumer, StoreClient store, int threads) {
        this.resumer = resumer;
        this.store = store;
        this.threads = threads;
        this.idle = new Semaphore(threads);
    }

    /** The application is ready, and has work that finishes by itself. */
    public synchronized void begin() {
        wanted = threads > 0;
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
            List<RecordId> due = new ArrayList<>(due());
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

    /** What this instance cannot take is left to another, and must not hide what it can. */
    private List<RecordId> due() {
        if (System.nanoTime() - foreignSince > FORGET_FOREIGN.toNanos()) {
            foreign = Set.of();
            foreignSince = System.nanoTime();
        }
        while (true) {
            Set<RecordId> except = foreign;
            List<RecordId> due =
                    Stages.await(store.call(target -> target.due(threads * TRIES_FOR_A_THREAD_AND_LOOK, except)));
            List<Boolean> skipped =
                    Stages.await(Stages.all(due.stream().map(resumer::isForeign).toList()));
            if (!skipped.contains(true)) {
                return due;
            }
            foreign = Stream.concat(
                            except.stream(),
                            IntStream.range(0, due.size()).filter(skipped::get).mapToObj(due::get))
                    .collect(Collectors.toSet());
        }
    }

    private void resume(RecordId id) {
        try {
            if (isRunning()) {
                resumer.resume(id);
            }
        } catch (StoreException logged) {
            // It stays due.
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
