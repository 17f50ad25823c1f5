package dev.onceguard.record;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import lombok.With;

/**
 * What the store held under a name, and the record that this stands for.
 *
 * @param born the {@code System.nanoTime} at which the record's clock started. It errs on the late side, so a wait is never cut short
 */
public record Found(RecordId id, Slot slot, @With OperationRecord record, long born) {
    /** Its clock started so many milliseconds ago. A store may know a token's record only by its opaque name, which this undoes. */
    public static Found of(RecordId id, Slot slot, OperationRecord record, long age) {
        RecordId own = record.submission().id();
        return new Found(
                own.isToken() && !id.isToken() && own.opaque().equals(id.name()) ? own : id,
                slot,
                record,
                System.nanoTime() - MILLISECONDS.toNanos(age));
    }

    /** A name under which there is nothing, or a token that is not spent. */
    public static Found vacant(RecordId id, Slot slot) {
        return of(
                id,
                slot,
                OperationRecord.vacant(id)
                        .token(slot instanceof Slot.Token token ? token : null)
                        .expiresAt(slot.life())
                        .build(),
                0);
    }

    /** The time on the record's clock. */
    public long now() {
        return NANOSECONDS.toMillis(System.nanoTime() - born);
    }

    public RecordState state() {
        return RecordState.of(record, now());
    }

    public Need need() {
        return Need.of(record, now());
    }

    /** Whether it stands in the operator's lists. A try that is running does so only if it needs a person. */
    public boolean isListed() {
        return state().isListed || need() != Need.NONE;
    }

    /** Whether the background's next try is due. */
    public boolean isDue() {
        long pause = Schedule.pause(record);
        return pause != Slot.Row.NEVER && record.leaseEnd() + pause <= now();
    }
}
