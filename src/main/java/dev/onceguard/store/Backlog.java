package dev.onceguard.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import lombok.extern.apachecommons.CommonsLog;

/** Writes that must reach the store, such as the end of a run, and that it has not confirmed. They are sent again until it does. */
@CommonsLog
public final class Backlog implements AutoCloseable {
    // An outage longer than this has had an operator's attention, and the records then read as outcome_unknown.
    private static final Duration PATIENCE = Duration.ofHours(1);
    // About 30 MB. Only abandoned claims can reach it: no work starts, so none ends, while the store is down.
    private static final int MOST_ABANDONED_CLAIMS = 100_000;
    // Enough that a few slow records do not hold up the rest, and few enough to leave a recovering store to new claims.
    private static final int MOST_IN_FLIGHT = 32;
    private static final CompletableFuture<?> NOTHING_OWED = completedFuture(true);

    /** The action gives back the memory that the step holds. */
    private record Write(Supplier<CompletableFuture<?>> step, Runnable forgotten, long since) {}

    private final Map<RecordId, List<Write>> writes = new ConcurrentHashMap<>();
    private final AtomicInteger size = new AtomicInteger();

    // Only the timer's thread uses these two.
    private final Map<RecordId, CompletableFuture<?>> inFlight = new HashMap<>();
    private Iterator<RecordId> turn = Collections.emptyIterator();

    private final Threads.Repeated timer = Threads.repeat("backlog", Duration.ofMillis(25), this::drain);

    /** Sends the step now, and keeps it if the store does not confirm it. */
    public CompletableFuture<?> send(RecordId id, Supplier<CompletableFuture<?>> step) {
        return ifUnconfirmed(step.get(), () -> keep(id, step, () -> {}));
    }

    /** The stage completes once the call has succeeded, or has failed and the action has kept it. */
    public static CompletableFuture<?> ifUnconfirmed(CompletableFuture<?> call, Runnable keep) {
        return call.exceptionally(failure -> {
            keep.run();
            log.warn("A write, such as the end of a run, is not confirmed yet and will be sent again: "
                    + StoreException.from(failure, true).getMessage());
            return null;
        });
    }

    /** Keeps a write that nobody waits for, such as the release of a claim that got no reply. A full backlog drops it. */
    public void sendLater(RecordId id, Supplier<CompletableFuture<?>> step) {
        if (size.get() < MOST_ABANDONED_CLAIMS) {
            keep(id, step, () -> {});
        }
    }

    public void keep(RecordId id, Supplier<CompletableFuture<?>> step, Runnable forgotten) {
        writes.merge(id, List.of(new Write(step, forgotten, System.nanoTime())), (old, added) -> Stream.concat(
                        old.stream(), added.stream())
                .toList());
        size.incrementAndGet();
    }

    /** Sends what is owed to one record. The stage fails if the store does not confirm all of it. */
    public CompletableFuture<?> flush(RecordId id) {
        List<Write> owed = writes.get(id);
        return owed == null
                ? NOTHING_OWED
                : CompletableFuture.allOf(owed.stream()
                        .map(write -> resend(write).thenRun(() -> forget(id, write)))
                        .toArray(CompletableFuture[]::new));
    }

    private static CompletableFuture<?> resend(Write write) {
        if (System.nanoTime() - write.since() <= PATIENCE.toNanos()) {
            return write.step().get();
        }
        log.error("Gave up on a write that the store has not confirmed for an hour");
        return NOTHING_OWED;
    }

    private void forget(RecordId id, Write write) {
        write.forgotten().run();
        writes.computeIfPresent(id, (same, old) -> {
            List<Write> rest =
                    old.stream().filter(other -> !other.equals(write)).toList();
            size.addAndGet(rest.size() - old.size());
            return rest.isEmpty() ? null : rest;
        });
    }

    /** Takes the records in turn and waits for none of them, so that one record's trouble stays with that record. */
    @SuppressWarnings("FutureReturnValueIgnored") // A write that fails stays in the backlog.
    private void drain() {
        inFlight.values().removeIf(CompletableFuture::isDone);
        if (!turn.hasNext()) {
            turn = writes.keySet().iterator();
        }
        while (turn.hasNext() && inFlight.size() < MOST_IN_FLIGHT) {
            inFlight.computeIfAbsent(turn.next(), this::flush);
        }
    }

    public int size() {
        return size.get();
    }

    @Override
    public void close() {
        timer.close();
        if (size() > 0) {
            log.error(size() + " writes were never confirmed; their keys may answer outcome_unknown");
        }
    }
}
