package dev.onceguard.store.rows;

import dev.onceguard.spi.Page;
import dev.onceguard.spi.Reading;
import dev.onceguard.spi.RecordStore;
import dev.onceguard.spi.Row;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Keeps rows in this JVM. When it is full it refuses new keys and tokens: it never evicts a live row. */
public final class MemoryStore implements RecordStore, AutoCloseable {
    // About what a row takes on the heap, besides its data.
    private static final int ROW_BYTES = 320;

    private record Due(Instant at, String id) {}

    private final Map<String, Row> rows = new HashMap<>();
    private final NavigableSet<String> open = new TreeSet<>();
    private final NavigableSet<Due> due =
            new TreeSet<>(Comparator.comparing(Due::at).thenComparing(Due::id));
    private final LongSupplier clock;
    private final long maxBytes;
    private final Threads.Repeated sweeper;
    private long bytes;

    /** The clock gives epoch milliseconds. */
    public MemoryStore(long maxBytes, LongSupplier clock) {
        this.clock = clock;
        this.maxBytes = maxBytes;
        sweeper = Threads.repeat("sweep", Duration.ofSeconds(1), this::sweep);
    }

    @Override
    public synchronized Reading read(String id) {
        return new Reading(rows.get(id), now());
    }

    /** Even when it is full, a run that it has a record of can write its pages, end, and leave its story. */
    @Override
    public synchronized boolean swap(String id, @Nullable Row seen, @Nullable Row next) {
        Row found = rows.get(id);
        if (found == null ? seen != null : seen == null || !seen.version().equals(found.version())) {
            return false;
        }
        RecordId name = new RecordId(id);
        if (bytes >= maxBytes && next != null && !name.isPage() && !name.isStory() && isNew(found, next)) {
            throw new StoreException("The memory store is full: see onceguard.memory.max-size", false);
        }
        remove(id);
        if (next != null) {
            add(id, next);
        }
        return true;
    }

    private boolean isNew(@Nullable Row found, Row next) {
        return found == null || !found.expiresAt().isAfter(now()) || (next.open() && !found.open());
    }

    @Override
    public synchronized Page scanOpen(String cursor, int count) {
        List<String> ids = new ArrayList<>();
        // A stream would first count the whole tail.
        for (Iterator<String> tail = open.tailSet(cursor, false).iterator(); tail.hasNext() && ids.size() < count; ) {
            ids.add(tail.next());
        }
        return new Page(ids, ids.size() < count ? null : ids.get(count - 1));
    }

    @Override
    public synchronized List<String> due(int count) {
        Instant now = now();
        return due.stream()
                .takeWhile(row -> !row.at().isAfter(now))
                .limit(count)
                .map(Due::id)
                .toList();
    }

    @Override
    public String name() {
        return "memory";
    }

    private void add(String id, Row row) {
        rows.put(id, row);
        bytes += ROW_BYTES + row.data().length;
        if (row.open()) {
            open.add(id);
        }
        Instant dueAt = row.dueAt();
        if (dueAt != null) {
            due.add(new Due(dueAt, id));
        }
    }

    private void remove(String id) {
        Row row = rows.remove(id);
        if (row == null) {
            return;
        }
        bytes -= ROW_BYTES + row.data().length;
        open.remove(id);
        Instant dueAt = row.dueAt();
        if (dueAt != null) {
            due.remove(new Due(dueAt, id));
        }
    }

    private synchronized void sweep() {
        Instant now = now();
        rows.entrySet().stream()
                .filter(row -> !row.getValue().expiresAt().isAfter(now))
                .map(Map.Entry::getKey)
                .toList()
                .forEach(this::remove);
    }

    private Instant now() {
        return Instant.ofEpochMilli(clock.getAsLong());
    }

    @Override
    public void close() {
        sweeper.close();
    }
}
