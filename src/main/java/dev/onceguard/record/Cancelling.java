package dev.onceguard.record;

import dev.onceguard.OperationEnded.Reason;
import dev.onceguard.record.OperationRecord.Hold;
import dev.onceguard.record.OperationRecord.Mark;
import dev.onceguard.record.OperationRecord.Phase;
import org.jspecify.annotations.Nullable;

/** What a client's cancel does to its record. Each is a pure function. */
public final class Cancelling {
    private Cancelling() {}

    /** Whether it is cancelled, or will be once it is undone. */
    public static boolean isAccepted(OperationRecord record, long now) {
        return RecordState.of(record, now) == RecordState.CANCELLED
                || (record.is(Mark.CANCELLING) && Undoing.isCertain(record));
    }

    /** The claim says who cancels, and for how long a key that is free is barred. Returns null if it changes nothing. */
    public static @Nullable OperationRecord cancelled(OperationRecord found, Claim claim, long now) {
        Submission asked = claim.submission();
        if (found.isAnothers(asked, now) || found.otherSender(asked, now) != null || found.is(Mark.RESIDUE)) {
            return null;
        }
        if (found.isUnbound(now)) {
            return claim.mayBeNew() || found.round() > 1
                    ? Undoing.barred(
                            found.toBuilder()
                                    .submission(asked)
                                    .spender(asked.spender())
                                    .startedAt(claim.startedAt())
                                    .began(now)
                                    .retention(claim.retention().toMillis())
                                    .build(),
                            now)
                    : null;
        }
        if (found.phase() == Phase.FREE || found.phase() == Phase.CANCELLED) {
            return Undoing.barred(found, now);
        }
        return found.plan() == null
                        || found.isRunning(now)
                        || found.hold() == Hold.IN_DOUBT
                        || found.is(Mark.CANCELLING)
                        || !Undoing.isCertain(found)
                ? null
                : Ownership.released(Undoing.decided(found, Reason.CANCELLED).marked(Mark.CANCELLING), now);
    }
}
