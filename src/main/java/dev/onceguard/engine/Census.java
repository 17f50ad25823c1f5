package dev.onceguard.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.onceguard.record.Found;
import dev.onceguard.record.Need;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Threads;
import dev.onceguard.store.TimedStore;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import lombok.AccessLevel;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/**
 * Counts what is not settled, a little at a time. On Redis that takes a scan of every record, so all instances share one count:
 * its progress is a record in the store, and whichever instance finds the next part due does it. Since it meets every such record, it is also what
 * finds those that the background has lost sight of.
 */
@CommonsLog
@RequiredArgsConstructor(access = AccessLevel.PACKAGE)
public final class Census implements AutoCloseable {
    private static final RecordId RECORD = new RecordId("census3.page");
    private static final Duration PART = Duration.ofMillis(20);

    /** A part may take this long, and needs no more rest than a second, while there is no count yet or it meets little that is settled. */
    private static final Duration BRISK_PART = Duration.ofMillis(500);

    private static final int LARGEST_STEP = 1000;

    /** So many in one step. A store of rows gives no more than 16. */
    private static final int MANY = 12;

    /** How much longer than a part has taken the store is left alone after it. */
    private static final int REST = 120;

    /** A part that takes longer than this allows was slowed by something else than the store. */
    private static final Duration LONGEST_REST = Duration.ofSeconds(30);

    private static final Duration BETWEEN_COUNTS = Duration.ofSeconds(10);

    /** The more a count has had to read, the later comes the next. */
    private static final long MILLIS_FOR_A_RECORD = 5;

    /**
     * As it is stored, in three lines.
     *
     * @param last the last whole count, or null before the first
     * @param next the count that is under way, up to the cursor
     */
    private record Progress(@Nullable Map<String, Long> last, Map<String, Long> next, String cursor) {
        static final Progress NONE = new Progress(null, Map.of(), "");

        static Progress of(Slot slot) {
            String[] lines =
                    slot instanceof Slot.Row stored ? new String(stored.body(), UTF_8).split("\n", -1) : new String[0];
            return lines.length != 3
                    ? NONE
                    : new Progress(lines[0].equals("null") ? null : counts(lines[0]), counts(lines[1]), lines[2]);
        }

        private static Map<String, Long> counts(String line) {
            return Pattern.compile("(\\w+ \\w+)=(\\d{1,18})")
                    .matcher(line)
                    .results()
                    .collect(Collectors.toMap(
                            count -> count.group(1), count -> Long.valueOf(count.group(2)), Long::sum));
        }

        byte[] bytes() {
            return (last + "\n" + next + "\n" + cursor).getBytes(UTF_8);
        }
    }

    private final Settlements settlements;
    private final TimedStore store;

    /** Gets each record that is counted. */
    private final Consumer<Found> attendant;

    private Threads.@Nullable Repeated timer;
    private volatile @Nullable Map<String, Long> counts;
    private volatile long countedAt = System.nanoTime();

    /** Not a number until the first count is whole. Counting starts with the background or the first call, so it costs nothing where there is neither. */
    public double count(String state, String waitsFor) {
        start();
        Map<String, Long> last = counts;
        return last == null ? Double.NaN : last.getOrDefault(state + " " + waitsFor, 0L);
    }

    public double secondsSinceCount() {
        start();
        return NANOSECONDS.toSeconds(System.nanoTime() - countedAt);
    }

    synchronized void start() {
        if (timer == null) {
            timer = Threads.repeat("census", Duration.ofSeconds(1), this::refresh);
        }
    }

    private void refresh() {
        try {
            Slot seen = store.await(target -> target.read(RECORD, Store.WHOLE));
            Slot latest = seen instanceof Slot.Row stored && stored.lease() > 0 ? seen : afterOnePart(seen);
            counts = Progress.of(latest).last();
            if (latest instanceof Slot.Row stored) {
                countedAt = System.nanoTime() - MILLISECONDS.toNanos(stored.age());
            }
        } catch (StoreException e) {
            // The count grows old, which its own gauge shows.
            log.debug("What is not settled could not be counted: " + e.getMessage());
        }
    }

    /** The record's lease is the rest that follows the part, and its clock starts with the last whole count. */
    private Slot afterOnePart(Slot seen) {
        long start = System.nanoTime();
        Progress before = Progress.of(seen);
        Map<String, Long> sum = new HashMap<>(before.next());
        Progress after;
        boolean whole = false;
        boolean brisk = before.last() == null;
        try {
            String cursor = before.cursor();
            for (int count = 200; ; count = Math.min(2 * count, LARGEST_STEP)) {
                Store.Scan<Found> step = settlements.scan(cursor, count, Found::isListed);
                for (Found found : step.found()) {
                    sum.merge(
                            found.state().code() + (found.need() == Need.NONE ? " background" : " person"),
                            1L,
                            Long::sum);
                    attendant.accept(found);
                }
                brisk |= step.found().size() >= MANY;
                cursor = step.next();
                if (cursor == null || System.nanoTime() - start > (brisk ? BRISK_PART : PART).toNanos()) {
                    break;
                }
            }
            whole = cursor == null;
            after = cursor == null ? new Progress(sum, Map.of(), "") : new Progress(before.last(), sum, cursor);
        } catch (IllegalArgumentException staleCursor) {
            after = new Progress(before.last(), Map.of(), "");
        }
        long rest = Math.max(
                brisk ? 0 : Math.min(NANOSECONDS.toMillis(REST * (System.nanoTime() - start)), LONGEST_REST.toMillis()),
                whole
                        ? Math.max(
                                BETWEEN_COUNTS.toMillis(),
                                MILLIS_FOR_A_RECORD
                                        * sum.values().stream()
                                                .mapToLong(Long::longValue)
                                                .sum())
                        : 0);
        Slot next = Slot.Row.ofFinal(
                        ThreadLocalRandom.current().nextLong(),
                        rest + Duration.ofHours(1).toMillis(),
                        after.bytes())
                .withKind(Slot.Kind.CLOSED)
                .withLease(rest)
                .withAge(!whole && seen instanceof Slot.Row stored ? stored.age() : 0);
        return store.await(target -> target.swap(RECORD, seen, next, Store.WHOLE));
    }

    /** The closed timer stays, so that a gauge which is read later starts no other. */
    @Override
    public synchronized void close() {
        start();
        requireNonNull(timer).close();
    }
}
