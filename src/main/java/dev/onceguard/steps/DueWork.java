package dev.onceguard.steps;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.Stages;
import dev.onceguard.store.Store;
import dev.onceguard.store.TimedStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/**
 * Finds the operations that are due and that this instance can take. Those that it cannot, and those that it has given out and that
 * wait for their turn, must neither hide the rest nor be read again and again. Only one thread asks it at a time.
 */
@RequiredArgsConstructor
final class DueWork {
    /** A key can be used anew, and a record can become due behind those that were passed. */
    private static final long START_OVER_NANOS = Duration.ofMinutes(2).toNanos();

    /** For the same reason it goes through those that it has given out again, after this long for each. */
    private static final long REWIND_NANOS = Duration.ofMillis(20).toNanos();

    /** The rest after a look, for each known record that the next look must go through again. */
    private static final long REST_NANOS = Duration.ofMillis(2).toNanos();

    record Item(RecordId id, String type) {}

    // Both with the times at which they became due.
    private final Map<RecordId, Long> foreign = new HashMap<>();
    private final Map<RecordId, Long> given = new ConcurrentHashMap<>();

    private final TimedStore store;
    private final Resumer resumer;

    /** All that was due before this time is foreign. */
    private long floor;

    /** All that was due before this time is foreign, or has been given out. */
    private long from;

    private long startedAt = System.nanoTime();
    private long rewoundAt = System.nanoTime();
    private long restUntil = System.nanoTime();

    /** It does not give one again until that has been given back. */
    List<Item> next(int most) {
        if (System.nanoTime() - restUntil < 0) {
            return List.of();
        }
        goBackIfDue();
        Stages.await(store.admit());
        while (true) {
            long start = from;
            int count = most + knownAhead();
            List<Store.Due> due = Stages.await(store.serve(target -> target.due(start, count)));
            List<Store.Due> unknown =
                    due.stream().filter(each -> !isKnown(each.id())).limit(most).toList();
            List<Item> own = sort(unknown);
            boolean whole = due.size() < count;
            if (start == floor) {
                floor = past(due, whole, foreign::containsKey);
                foreign.values().removeIf(at -> at < floor);
            }
            from = Math.max(floor, past(due, whole, this::isKnown));
            if (unknown.isEmpty() || !own.isEmpty()) {
                restUntil = System.nanoTime() + (unknown.isEmpty() ? knownAhead() * REST_NANOS : 0);
                return own;
            }
        }
    }

    void giveBack(RecordId id) {
        given.remove(id);
    }

    private void goBackIfDue() {
        long now = System.nanoTime();
        boolean over = now - startedAt > START_OVER_NANOS;
        if (over) {
            foreign.clear();
            floor = 0;
            startedAt = now;
        }
        if (over || now - rewoundAt >= given.size() * REWIND_NANOS) {
            from = floor;
            rewoundAt = now;
        }
    }

    private boolean isKnown(RecordId id) {
        return foreign.containsKey(id) || given.containsKey(id);
    }

    private int knownAhead() {
        return (int) Stream.concat(foreign.values().stream(), given.values().stream())
                .filter(at -> at >= from)
                .count();
    }

    /** Notes which are foreign, and returns the others. Other instances see the same, and each should start elsewhere. */
    private List<Item> sort(List<Store.Due> unknown) {
        List<Optional<String>> types = Stages.await(Stages.all(unknown.stream()
                .map(each -> resumer.typeUnlessForeign(each.id()))
                .toList()));
        List<Item> own = new ArrayList<>();
        for (int i = 0; i < unknown.size(); i++) {
            Store.Due each = unknown.get(i);
            (types.get(i).isPresent() ? given : foreign).put(each.id(), each.at());
            types.get(i).ifPresent(type -> own.add(new Item(each.id(), type)));
        }
        Collections.shuffle(own);
        return own;
    }

    /** The time after those that come first and pass the test, but not past a millisecond that may have more than the list shows. */
    private long past(List<Store.Due> due, boolean whole, Predicate<RecordId> passed) {
        int leading = (int) due.stream().map(Store.Due::id).takeWhile(passed).count();
        long last = leading == 0 ? Store.Due.UNTOLD : due.get(leading - 1).at();
        if (last == Store.Due.UNTOLD) {
            return from;
        }
        return (leading == due.size() ? whole : due.get(leading).at() > last) ? last + 1 : last;
    }
}
