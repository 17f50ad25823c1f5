package dev.onceguard.steps;

import static java.util.concurrent.TimeUnit.DAYS;

import dev.onceguard.record.Found;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Threads;
import dev.onceguard.store.TimedStore;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;

/** Looks for operations that are due, and has each business type's own lane take them up. */
@RequiredArgsConstructor
public final class Finisher implements SmartLifecycle {
    private static final Duration INTERVAL = Duration.ofMillis(250);
    private static final int BATCH = 32;
    private static final int BATCHES_FOR_A_LOOK = 8;

    private final Resumer resumer;
    private final TimedStore store;
    private final int threads;

    /** Starts the census, which finds what the index of due work has lost. */
    private final Runnable patrol;

    private boolean wanted;
    private volatile @Nullable Shift shift;

    /** The application is ready. */
    public synchronized void begin() {
        wanted = threads > 0 && resumer.hasMethods();
        start();
    }

    /** Spring also calls this to go on after a stop. */
    @Override
    public synchronized void start() {
        if (wanted && shift == null) {
            shift = new Shift();
            patrol.run();
        }
    }

    /** The census has found this record unsettled. If it needs a person and no try will say so, the event is published here. */
    public void attend(Found found) {
        Shift current = shift;
        if (current != null && resumer.owesEvent(found)) {
            current.events.add(found.id());
        }
    }

    /** The background, from a start to a stop. */
    private final class Shift {
        final ExecutorService pool = Executors.newCachedThreadPool(Threads.named("finishing"));
        final DueWork due = new DueWork(store, resumer);
        final Map<String, Lane> types = new ConcurrentHashMap<>();
        final Lane events = new Lane(pool, 1, resumer::callPerson);
        final Threads.Repeated timer = Threads.repeat("due", INTERVAL, this::look);

        private void look() {
            try {
                for (int batch = 0; batch < BATCHES_FOR_A_LOOK; batch++) {
                    List<DueWork.Item> items = due.next(BATCH);
                    items.forEach(this::add);
                    if (items.size() < BATCH) {
                        break;
                    }
                }
            } catch (StoreException logged) {
                // The next look tries again.
            }
            events.turn();
            types.values().forEach(Lane::turn);
        }

        private synchronized void add(DueWork.Item item) {
            if (!timer.isClosed()) {
                types.computeIfAbsent(item.type(), type -> new Lane(pool, threads, this::resume))
                        .add(item.id());
            }
        }

        private boolean resume(RecordId id) {
            try {
                return resumer.resume(id);
            } finally {
                due.giveBack(id);
            }
        }

        synchronized void end() {
            timer.close();
            events.close();
            types.values().forEach(Lane::close);
            pool.shutdown();
        }
    }

    @Override
    public boolean isRunning() {
        return shift != null;
    }

    @Override
    public void stop() {
        stop(() -> {});
    }

    /** It starts no more tries, and lets those under way end while everything that they need is still running. */
    @Override
    public synchronized void stop(Runnable stopped) {
        Shift last = shift;
        shift = null;
        if (last == null) {
            stopped.run();
            return;
        }
        last.end();
        Threads.named("finishing-end")
                .newThread(() -> {
                    try {
                        last.pool.awaitTermination(1, DAYS);
                    } catch (InterruptedException e) {
                        Thread.currentThread().interrupt();
                    }
                    stopped.run();
                })
                .start();
    }
}
