package dev.onceguard.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.record.Claim;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Keeps tokens and records. Each method is one atomic step that is safe to send twice. None blocks: it returns a stage,
 * which fails with a {@link StoreException} if the store does not confirm the step. The time-out, waiting, heartbeats
 * and policy live above it. What each step does to a record is in {@link Transitions}.
 */
public interface Store extends AutoCloseable {
    /** The value of a token that any caller may spend. */
    String ANYONE = "HI";

    /** The longest that a released attempt stays barred: far longer than a command can linger in a socket or a driver. */
    Duration MARKER_LIFE = Duration.ofMinutes(10);

    /** Stores a token whose value is {@link #ANYONE} or a caller's digest, and says true. */
    CompletableFuture<Boolean> issue(RecordId token, String value, Duration timeToLive);

    /** Writes the attempt's record, spending its token if it has one, or says what stands in the way. */
    CompletableFuture<ClaimResult> claim(Claim claim);

    /** Extends the lease of the attempt's running record, and returns false if it has none. */
    CompletableFuture<Boolean> renew(Claim claim);

    /**
     * Makes the attempt's running record or journal done, even after its lease, and writes the record again if the store has lost
     * it. Returns false if the attempt was released or the record has passed out of its hands.
     */
    CompletableFuture<Boolean> complete(Claim claim, Answer answer);

    /** As {@link #complete}, but leaves the record in doubt. It leaves a journal alone. */
    CompletableFuture<Boolean> doubt(Claim claim);

    /**
     * Removes the owner's running record or hand spend, and puts its token back for the life that the claim noted, or for
     * the given one if that is longer. Whatever it finds, it leaves a marker
     * that bars the owner's claim, should that arrive later. It says true.
     */
    CompletableFuture<Boolean> release(RecordId id, UUID owner, Duration markerLife, Duration leastTokenLife);

    /** Unlike {@link #read}, it fetches no large answer. */
    CompletableFuture<Optional<RecordView>> find(RecordId id);

    CompletableFuture<Slot> read(RecordId id);

    /**
     * Writes the next slot if the store still holds the one that was seen, as durably as a claim. If it was sent twice, it may
     * say false although it has written.
     */
    CompletableFuture<Boolean> swap(RecordId id, Slot seen, Slot next);

    /**
     * Looks at about {@code count} records, and returns the unsettled ones among them, which may be none. The first cursor
     * is empty, and no cursor holds a token.
     */
    CompletableFuture<RecordView.Page> scan(String cursor, int count);

    /**
     * Makes that owner's record done with the answer. With null, it frees the record and puts its token back. It says false
     * unless the record is in doubt or lapsed. It leaves no marker: if the owner was only paused, its completion is worth
     * having.
     */
    CompletableFuture<Boolean> resolve(RecordId id, UUID owner, @Nullable Answer answer);

    /** Returns about {@code count} journals whose next try is due, other than those given. It never scans the store. */
    CompletableFuture<List<RecordId>> due(int count, Set<RecordId> except);

    /** Tries what {@link #due} and its index need. It fails with an IllegalStateException if that is forbidden. */
    default CompletableFuture<?> checkIndex() {
        return due(1, Set.of());
    }

    /** Fails with an IllegalStateException, which names the cure, if the store's server is set up so that it may lose records. */
    default CompletableFuture<?> checkDurability() {
        return completedFuture(true);
    }

    /** The attempt has completed a journal that could have become due. An index that is kept apart may now forget it. */
    default CompletableFuture<?> unschedule(Claim claim) {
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
