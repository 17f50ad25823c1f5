package dev.onceguard.store.rows;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.spi.Page;
import dev.onceguard.spi.Reading;
import dev.onceguard.spi.RecordStore;
import dev.onceguard.spi.Row;
import dev.onceguard.store.BlockingCalls;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Stages;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The store over any {@link RecordStore}. A row's data is a token or a {@link Slot.Row}, as docs/formats.md lists. */
public final class RowStore implements Store {
    // A swap of the rows' own fails again only if yet another write has come between, such as a renewal.
    private static final int MOST_TRIES = 20;
    // The rows of one step of a scan are read side by side, within one store timeout.
    private static final int LARGEST_SCAN = 16;
    private static final byte TOKEN = 'T';
    private static final Pattern STORIES = Pattern.compile(Pattern.quote(RecordId.STORY) + RecordId.OPAQUE);

    private final BlockingCalls calls = new BlockingCalls(true);
    private final UUID instance = UUID.randomUUID();
    private final AtomicLong writes = new AtomicLong(instance.getLeastSignificantBits());
    private final RecordStore rows;
    private final String prefix;
    /** Rows in memory never block, so no call needs another thread. Null for any others. */
    private final @Nullable MemoryStore memory;

    public RowStore(RecordStore rows, String prefix) {
        this(rows, prefix, null);
    }

    private RowStore(RecordStore rows, String prefix, @Nullable MemoryStore memory) {
        this.rows = rows;
        this.prefix = prefix;
        this.memory = memory;
    }

    /** Over rows that end with this store, and take about so much heap at most. */
    public static RowStore inMemory(long maxBytes) {
        MemoryStore rows = new MemoryStore(maxBytes, System::currentTimeMillis);
        return new RowStore(rows, "", rows);
    }

    private <T> CompletableFuture<T> call(Supplier<T> step) {
        return memory != null ? completedFuture(step.get()) : calls.submit(step::get);
    }

    @Override
    public CompletableFuture<Slot> read(RecordId id, int room) {
        return call(() -> slot(rows.read(rowId(id))));
    }

    @Override
    public CompletableFuture<Slot> swap(RecordId id, Slot seen, Slot next, int room) {
        return call(() -> swap(rowId(id), seen, next));
    }

    /** It reads first, since a row's times are the store's own. */
    private Slot swap(String id, Slot seen, Slot next) {
        Row row = null;
        for (int tries = 0; tries < MOST_TRIES; tries++) {
            Reading reading = rows.read(id);
            Row held = reading.row();
            if (row != null && held != null && held.version().equals(row.version())) {
                // A driver has sent the swap twice, and has told of the second.
                return next;
            }
            Slot found = slot(reading);
            if (!found.isStill(seen)) {
                return found;
            }
            row = row(id, next, reading.now());
            if ((row == null && held == null) || rows.swap(id, held, row)) {
                return next;
            }
        }
        throw new StoreException("A row kept changing", true);
    }

    private static Slot slot(Reading reading) {
        Row row = reading.row();
        long now = reading.now().toEpochMilli();
        long life = row == null ? 0 : row.expiresAt().toEpochMilli() - now;
        if (row == null || life <= 0) {
            return Slot.EMPTY;
        }
        byte[] data = row.data();
        Slot other = new Slot.Other(Slot.Layout.ROWS, data, Map.of(), now, life);
        if (data.length < 2 || data[0] != Slot.Row.FORMAT) {
            return other;
        }
        return data[1] == TOKEN
                ? new Slot.Token(new String(data, 2, data.length - 2, US_ASCII), life)
                : Slot.Row.read(data[0], ByteBuffer.wrap(data).position(1), now, life)
                        .map(Slot.class::cast)
                        .orElse(other);
    }

    /** Only an open row can be listed, so one with stories counts as open. */
    private @Nullable Row row(String id, Slot slot, Instant readAt) {
        long now = readAt.toEpochMilli();
        String version = new UUID(instance.getMostSignificantBits(), writes.incrementAndGet()).toString();
        Instant expiry = Instant.ofEpochMilli(now + slot.life());
        if (slot instanceof Slot.Row row) {
            return new Row(
                    version,
                    row.bytes(now),
                    expiry,
                    row.isOpen() || id.startsWith(prefix + RecordId.STORY),
                    row.isScheduled() ? Instant.ofEpochMilli(now + row.dueIn()) : null);
        }
        return slot instanceof Slot.Token token
                ? new Row(
                        version,
                        ("" + (char) Slot.Row.FORMAT + (char) TOKEN + token.value()).getBytes(US_ASCII),
                        expiry,
                        false,
                        null)
                : null;
    }

    @Override
    public CompletableFuture<Scan<Named>> scan(String cursor, int count) {
        return scan(RecordId.OPAQUE, cursor, count);
    }

    @Override
    public CompletableFuture<Scan<Named>> stories(String cursor, int count) {
        return scan(STORIES, cursor, count);
    }

    /** The rows' own cursor may be any text, so it is passed on in Base64. */
    private CompletableFuture<Scan<Named>> scan(Pattern names, String cursor, int count) {
        String own = new String(Base64.getUrlDecoder().decode(cursor), UTF_8);
        return call(() -> page(names, own, count)).thenCompose(page -> Stages.all(ours(names, page.ids()).stream()
                        .map(id -> read(id, WHOLE).thenApply(slot -> new Named(id, slot)))
                        .toList())
                .thenApply(found -> new Scan<>(found, encoded(page.next()), null)));
    }

    /** It goes faster through ids that it does not want, since it reads none of their rows. */
    private Page page(Pattern names, String cursor, int count) {
        Page page = rows.scanOpen(cursor, Math.min(count, LARGEST_SCAN));
        for (int window = 4 * LARGEST_SCAN;
                window <= count
                        && page.next() != null
                        && ours(names, page.ids()).size() < LARGEST_SCAN / 4;
                window *= 4) {
            Page wider = rows.scanOpen(cursor, window);
            if (ours(names, wider.ids()).size() > LARGEST_SCAN) {
                break;
            }
            page = wider;
        }
        return page;
    }

    private static @Nullable String encoded(@Nullable String cursor) {
        return cursor == null ? null : Base64.getUrlEncoder().withoutPadding().encodeToString(cursor.getBytes(UTF_8));
    }

    /** The rows can only be asked from the start. They may be another application's too, so it looks further while they are. */
    @Override
    public CompletableFuture<List<Due>> due(long from, int count) {
        return call(() -> {
            for (int window = count; ; window *= 4) {
                List<String> ids = rows.due(window);
                List<RecordId> ours = ours(RecordId.OPAQUE, ids);
                if (ours.size() >= count || ids.size() < window) {
                    return ours.stream()
                            .limit(count)
                            .map(id -> new Due(id, Due.UNTOLD))
                            .toList();
                }
            }
        });
    }

    /** Another application's prefix may begin with this one's. */
    private List<RecordId> ours(Pattern names, List<String> rowIds) {
        return rowIds.stream()
                .filter(id -> id.startsWith(prefix))
                .map(id -> id.substring(prefix.length()))
                .filter(names.asMatchPredicate())
                .map(RecordId::new)
                .toList();
    }

    /** A store that can be read may still take no claim, so this writes a row, which expires at once. */
    @Override
    public CompletableFuture<Map<String, String>> describe() {
        return call(() -> {
            String id = prefix + "?" + instance;
            swap(id, slot(rows.read(id)), new Slot.Token("", 1));
            return Map.of("store", rows.name());
        });
    }

    /** A token's record is named by the token, which an id must not show. */
    private String rowId(RecordId id) {
        return prefix + id.opaque();
    }

    @Override
    public boolean endsWithProcess() {
        return memory != null;
    }

    @Override
    public void close() {
        calls.close();
        if (memory != null) {
            memory.close();
        }
    }
}
