package dev.onceguard.store;

import dev.onceguard.record.Forwarded;
import dev.onceguard.record.Submission;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import lombok.With;
import org.jspecify.annotations.Nullable;

/**
 * A record as an operator sees it, which is never with its answer.
 *
 * @param state null unless it is of format 1 and whole
 * @param lifeLeft milliseconds until it expires
 * @param run null unless it is of format 1 and not done
 * @param owner null if it has none
 * @param forwarded null unless a gateway has made the run, and the record has been opened
 */
public record RecordView(
        RecordId id,
        @Nullable RecordState state,
        boolean lapsed,
        long lifeLeft,
        @With @Nullable Attempted run,
        @Nullable UUID owner,
        @With @Nullable Forwarded forwarded) {
    /** Who ran what, and when. */
    public record Attempted(@With Submission submission, UUID owner, int number, long startedAt) {}

    /**
     * Some of the records that need settling.
     *
     * @param next the cursor, which is null on the last page
     * @param partial why all pages together may still lack some, or null if they do not
     */
    public record Page(
            List<RecordView> records,
            @Nullable String next,
            @Nullable String partial) {
        public Page(List<RecordView> records, @Nullable String next) {
            this(records, next, null);
        }
    }

    /** Empty unless the slot holds a record. */
    public static Optional<RecordView> of(RecordId id, Slot slot) {
        if (slot instanceof Slot.Owned run) {
            return Optional.of(
                    new RecordView(id, run.state(), run.hasLapsed(), run.life(), run.attempt(), run.owner(), null));
        }
        return slot instanceof Slot.Empty || slot instanceof Slot.Token
                ? Optional.empty()
                : Optional.of(new RecordView(
                        id,
                        slot instanceof Slot.Done ? RecordState.DONE : null,
                        false,
                        slot.life(),
                        null,
                        slot instanceof Slot.Versioned journal ? journal.owner() : null,
                        null));
    }

    /** Whether only an operator or a resolver can move it on. */
    public boolean isUnsettled() {
        return run != null && (state == RecordState.IN_DOUBT || (state == RecordState.RUNNING && lapsed));
    }
}
