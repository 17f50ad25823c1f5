package dev.onceguard.test;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.temporal.ChronoUnit.MILLIS;
import static java.time.temporal.ChronoUnit.SECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.spi.Page;
import dev.onceguard.spi.Reading;
import dev.onceguard.spi.RecordStore;
import dev.onceguard.spi.Row;
import dev.onceguard.store.rows.MemoryStore;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/** The memory store, with one mistake that the author of a store might make. */
final class FlawedStore implements RecordStore, AutoCloseable {
    enum Flaw {
        CHECKS_THEN_WRITES,
        REMOVES_ANY_VERSION,
        UPSERTS,
        CACHES_READS,
        FOLDS_CASE,
        KEEPS_TEXT,
        CUTS_DATA,
        PAGES_BY_OFFSET,
        ORDERS_DUE_BY_ID,
        EXPIRES_BY_THE_SECOND,
        HIDES_EXPIRED_ROWS,
        SWALLOWS_INTERRUPTS,
        HAS_A_FAST_CLOCK,
        HAS_WHOLE_SECONDS,
        PURGES_SECONDS_BY_MILLISECONDS
    }

    private final Flaw flaw;
    private final MemoryStore rows;
    private final Map<String, Row> cache = new ConcurrentHashMap<>();

    private int reads;

    FlawedStore(Flaw flaw) {
        this.flaw = flaw;
        rows = new MemoryStore(64 << 20, () -> System.currentTimeMillis() * (flaw == Flaw.HAS_A_FAST_CLOCK ? 1000 : 1));
    }

    @Override
    public Reading read(String id) {
        if (flaw == Flaw.PURGES_SECONDS_BY_MILLISECONDS && ++reads % 10 == 0) {
            cache.values().removeIf(row -> row.expiresAt().getEpochSecond() < System.currentTimeMillis());
        }
        Reading found = rows.read(name(id));
        Row row = flaw == Flaw.PURGES_SECONDS_BY_MILLISECONDS ? cache.get(id) : found.row();
        if (flaw == Flaw.HAS_WHOLE_SECONDS || flaw == Flaw.PURGES_SECONDS_BY_MILLISECONDS) {
            return new Reading(row, found.now().truncatedTo(flaw == Flaw.HAS_WHOLE_SECONDS ? SECONDS : MILLIS));
        }
        if (row == null) {
            return found;
        }
        return new Reading(
                switch (flaw) {
                    case CACHES_READS -> cache.computeIfAbsent(id, first -> row);
                    case EXPIRES_BY_THE_SECOND ->
                        found.now().isBefore(row.expiresAt().truncatedTo(SECONDS)) ? row : null;
                    case HIDES_EXPIRED_ROWS -> found.now().isBefore(row.expiresAt()) ? row : null;
                    default -> row;
                },
                found.now());
    }

    @Override
    public boolean swap(String id, Row seen, Row next) {
        Row found = rows.read(id).row();
        return switch (flaw) {
            case CHECKS_THEN_WRITES -> {
                // The round trip between the two.
                LockSupport.parkNanos(MILLISECONDS.toNanos(2));
                yield Objects.equals(found, seen) && overwrite(id, next);
            }
            case REMOVES_ANY_VERSION -> rows.swap(id, next == null && found != null ? found : seen, next);
            case UPSERTS -> rows.swap(id, found == null && next != null ? null : seen, next);
            case KEEPS_TEXT -> rows.swap(id, seen, with(next, new String(next.data(), UTF_8).getBytes(UTF_8)));
            case CUTS_DATA ->
                rows.swap(id, seen, with(next, Arrays.copyOf(next.data(), Math.min(next.data().length, 1 << 20))));
            // It has no sweeper that would drop the hidden row.
            case HIDES_EXPIRED_ROWS -> seen == null && cache.putIfAbsent(id, next) == null && rows.swap(id, null, next);
            case PURGES_SECONDS_BY_MILLISECONDS -> cache.putIfAbsent(id, next) == null;
            case SWALLOWS_INTERRUPTS -> !Thread.currentThread().isInterrupted() && rows.swap(id, seen, next);
            default -> rows.swap(name(id), seen, next);
        };
    }

    private synchronized boolean overwrite(String id, Row next) {
        Row found = rows.read(id).row();
        return (found == null && next == null) || rows.swap(id, found, next);
    }

    private static Row with(Row row, byte[] data) {
        return new Row(row.version(), data, row.expiresAt(), row.open(), row.dueAt());
    }

    private String name(String id) {
        return flaw == Flaw.FOLDS_CASE ? id.toLowerCase(Locale.ROOT) : id;
    }

    @Override
    public Page scanOpen(String cursor, int count) {
        if (flaw != Flaw.PAGES_BY_OFFSET) {
            return rows.scanOpen(cursor, count);
        }
        int offset = cursor.isEmpty() ? 0 : Integer.parseInt(cursor);
        List<String> ids =
                rows.scanOpen("", offset + count).ids().stream().skip(offset).toList();
        return new Page(ids, ids.size() < count ? null : String.valueOf(offset + count));
    }

    @Override
    public List<String> due(int count) {
        return flaw == Flaw.ORDERS_DUE_BY_ID ? rows.due(count).stream().sorted().toList() : rows.due(count);
    }

    @Override
    public void close() {
        rows.close();
    }
}
