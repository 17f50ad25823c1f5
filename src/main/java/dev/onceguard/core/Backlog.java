package dev.onceguard.core;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Threads;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import lombok.extern.apachecommons.CommonsLog;

/** Completions and releases that the store has not confirmed. They are sent again until it does. */
@CommonsLog
public final class Backlog implements AutoCloseable {
    // An outage longer than this has had an operator's attention, and the records then read as outcome_unknown.
    private static final Duration PATIENCE = Duration.ofHours(1);

    // About 30 MB. Only abandoned claims can reach it: no work starts, so none ends, while the store is down.
    private static final int MOST_ABANDONED_CLAIMS = 100_000;

    private record Write(Runnable step, long since) {}

    private final Map<RecordId, List<Write>> writes = new ConcurrentHashMap<>();
    private final AtomicInteger size = new AtomicInteger();
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(Threads.named("backlog"));
    private Iterator<RecordId> turn = Collections.emptyIterator();

    @SuppressWarnings("FutureReturnValueIgnored") // It repeats until close().
    public Backlog() {
        timer.scheduleWithFixedDelay(this::drain, 50, 50, MILLISECONDS);
    }

    /** Sends the step now, and keeps it if the store does not confirm it. */
    void send(RecordId id, Runnable step) {
        try {
            step.run();
        } catch (StoreException e) {
            log.warn("The end of a run is not stored yet and will be sent again: " + e.getMessage());
            keep(id, step);
        }
    }

    /** Keeps the release of a claim that got no reply, without making its caller wait for the store again. */
    void abandon(RecordId id, Runnable release) {
        if (size.get() < MOST_ABANDONED_CLAIMS) {
            keep(id, release);
        }
    }

    private void keep(RecordId id, Runnable step) {
        size.incrementAndGet();
        writes.merge(id, List.of(new Write(step, System.nanoTime())), (old, added) -> Stream.concat(
                        old.stream(), added.stream())
                .toList());
    }

    /** Sends what is owed to one record, so that a retry never meets a state that this instance knows is stale. */
    void flush(RecordId id) {
        for (Write write : writes.getOrDefault(id, List.of())) {
            if (System.nanoTime() - write.since() > PATIENCE.toNanos()) {
                log.error("Gave up on a completion or release that the store refused for an hour");
            } else {
                write.step().run();
            }
            writes.computeIfPresent(id, (same, old) -> {
                List<Write> rest =
                        old.stream().filter(other -> !other.equals(write)).toList();
                size.addAndGet(rest.size() - old.size());
                return rest.isEmpty() ? null : rest;
            });
        }
    }

    /** Goes on where the last failure stopped it, so that one unreachable record does not hold up the rest. */
    private void drain() {
        if (!turn.hasNext()) {
            turn = writes.keySet().iterator();
        }
        try {
            while (turn.hasNext()) {
                flush(turn.next());
            }
        } catch (RuntimeException e) {
            log.debug("The store still refuses the backlog: " + e);
        }
    }

    public int size() {
        return size.get();
    }

    @Override
    public void close() {
        timer.shutdownNow();
        if (size() > 0) {
            log.error(size() + " completions or releases were never stored; their keys may answer outcome_unknown");
        }
    }
}
