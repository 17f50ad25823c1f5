package dev.onceguard.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Keeps rows, and knows no rule. Each call is safe to send twice. None blocks: it returns a stage, which fails with a {@link
 * StoreException} if the store does not confirm it.
 */
public interface Store extends AutoCloseable {
    /** Room for a row of any size. */
    int WHOLE = Integer.MAX_VALUE;

    /** Far longer than a write can linger in a socket or a driver. */
    Duration LONGEST_DELAY = Duration.ofMinutes(10);

    /**
     * What one step of a scan has found.
     *
     * @param next the cursor, which is null at the end
     * @param partial why all steps together may still lack some, or null if they do not
     */
    record Scan<T>(
            List<T> found, @Nullable String next, @Nullable String partial) {}

    /** The id may be the opaque name of a token's record. */
    record Named(RecordId id, Slot slot) {}

    /** The time is the store's, or {@link #UNTOLD}. */
    record Due(RecordId id, long at) {
        public static final long UNTOLD = Long.MAX_VALUE;
    }

    /** A record that has ended may be {@link Slot.Withheld} if it has more bytes than that room. */
    CompletableFuture<Slot> read(RecordId id, int room);

    /**
     * Writes the next slot if the store {@linkplain Slot#isStill still holds} the one that was seen. It gives that very object if it
     * has written it, and otherwise what it has found, as {@link #read} would. That may be this same write, if it was sent twice.
     */
    CompletableFuture<Slot> swap(RecordId id, Slot seen, Slot next, int room);

    /** Looks at about so many rows, and gives those that are open or damaged. A row that stays open is found once, however it changes. The first cursor is empty, and none holds a token. */
    CompletableFuture<Scan<Named>> scan(String cursor, int count);

    /** The same for the rows that hold stories. */
    CompletableFuture<Scan<Named>> stories(String cursor, int count);

    /** Gives up to so many rows that have become due from that time on, the longest due first. It never scans the store. */
    CompletableFuture<List<Due>> due(long from, int count);

    /** Takes one step through all rows, and gives the ids with that ending. A store that has never had such ids need not look. */
    default CompletableFuture<Scan<RecordId>> idsEndingIn(String ending, String cursor) {
        return completedFuture(new Scan<>(List.of(), null, null));
    }

    /** Fails while work must not start, because the store's server may lose records. It asks the server only at first. */
    default CompletableFuture<?> admit() {
        return completedFuture(true);
    }

    /** Tries what {@link #due} and its index need. It fails with an IllegalStateException if that is forbidden. */
    default CompletableFuture<?> checkIndex() {
        return due(0, 1);
    }

    /** Fails with an IllegalStateException, which names the cure, if the store's server is set up so that it may lose records. */
    default CompletableFuture<?> checkDurability() {
        return completedFuture(true);
    }

    /** Says what the store is. It fails if the store could not take a claim now. */
    CompletableFuture<Map<String, String>> describe();

    /** Whether its records are lost with this process, so that there is no crash for {@code transactional} to survive. */
    default boolean endsWithProcess() {
        return false;
    }

    @Override
    void close();
}
