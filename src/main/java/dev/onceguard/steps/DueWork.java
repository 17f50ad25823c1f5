package dev.onceguard.steps;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.Stages;
import dev.onceguard.store.Store;
import dev.onceguard.store.TimedStore;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import lombok.RequiredArgsConstructor;

/**
 * Finds the operations that are due and that this instance can take. What it cannot is left to another, and must neither hide the
 * rest nor be read again and again. Only one thread uses it at a time.
 */
@RequiredArgsConstructor
final class DueWork {
    /** A key can be used anew, and a record can become due behind those that were passed. */
    private static final long START_OVER_NANOS = Duration.ofMinutes(2).toNanos();
    /** The rest after a look, for each foreign record that the next look must go through again. */
    private static final long REST_NANOS = Duration.ofMillis(2).toNanos();

    /** With the times at which they became due. */
    private final Map<RecordId, Long> foreign = new HashMap<>();

    private final TimedStore store;
    private final Resumer resumer;
    /** All that was due before this time is foreign. */
    private long from;

    private long startedAt = System.nanoTime();
    private long restUntil = System.nanoTime();

    List<RecordId> next(int most) {
        if (System.nanoTime() - restUntil < 0) {
            return List.of();
        }
        if (System.nanoTime() - startedAt > START_OVER_NANOS) {
            foreign.clear();
            from = 0;
            startedAt = System.nanoTime();
        }
        Stages.await(store.admit());
        while (true) {
            int count = most + foreign.size();
            List<Store.Due> due = Stages.await(store.serve(target -> target.due(from, count)));
            List<Store.Due> unknown = due.stream()
                    .filter(each -> !foreign.containsKey(each.id()))
                    .limit(most)
                    .toList();
            List<Boolean> isForeign = Stages.await(Stages.all(
                    unknown.stream().map(each -> resumer.isForeign(each.id())).toList()));
            IntStream.range(0, unknown.size())
                    .filter(isForeign::get)
                    .mapToObj(unknown::get)
                    .forEach(each -> foreign.put(each.id(), each.at()));
            pass(due, due.size() < count);
            if (unknown.isEmpty() || isForeign.contains(false)) {
                restUntil = System.nanoTime() + (unknown.isEmpty() ? foreign.size() * REST_NANOS : 0);
                return unknown.stream()
                        .map(Store.Due::id)
                        .filter(id -> !foreign.containsKey(id))
                        .toList();
            }
        }
    }

    /** Moves past the foreign ones that come first, but not past a millisecond that may have more than the list shows. */
    private void pass(List<Store.Due> due, boolean whole) {
        List<Store.Due> leading =
                due.stream().takeWhile(each -> foreign.containsKey(each.id())).toList();
        long last = leading.isEmpty()
                ? Store.Due.UNTOLD
                : leading.get(leading.size() - 1).at();
        if (last != Store.Due.UNTOLD) {
            from = (leading.size() == due.size()
                            ? whole
                            : due.get(leading.size()).at() > last)
                    ? last + 1
                    : last;
            foreign.values().removeIf(at -> at < from);
        }
    }
}
