package dev.onceguard.record;

import dev.onceguard.record.OperationRecord.Phase;

/** What a claim comes to. This is the one place that decides who may run. */
public enum Bid {
    GRANTED,
    /** The work has ended, and its answer may be replayed. */
    ENDED,
    /** The background has finished it, and its handler may run over the stored steps to make an answer. */
    RECEIPT,
    IN_PROGRESS,
    /** A resolver or an operator can settle it. */
    IN_DOUBT,
    /** Its record cannot be read, may have expired, or waits for an operator. It is never taken for absent. */
    UNKNOWN,
    OTHER_SENDER,
    OTHER_REQUEST,
    NO_SUCH_TOKEN,
    SPENT,
    CANCELLED;

    /** The first rule that fits decides. */
    public static Bid of(OperationRecord found, Claim claim, long now) {
        Submission asked = claim.submission();
        if (found.phase() == Phase.UNREADABLE) {
            return found.isRunning(now) ? IN_PROGRESS : UNKNOWN;
        }
        if (Ownership.isClaimedBy(found, claim.owner())) {
            return GRANTED;
        }
        if (found.isAnothers(asked, now)) {
            return NO_SUCH_TOKEN;
        }
        // Before the request, since key_reused would send its client off with a new key.
        if (found.otherSender(asked, now) != null) {
            return OTHER_SENDER;
        }
        if (found.isUnbound(now)) {
            if (asked.id().isToken() && found.token() == null) {
                return NO_SUCH_TOKEN;
            }
            return claim.mayBeNew() || found.round() > 1 ? GRANTED : UNKNOWN;
        }

        if (found.phase() == Phase.CANCELLED) {
            return CANCELLED;
        }
        if (!found.submission().request().matches(asked.request())) {
            return OTHER_REQUEST;
        }
        if (found.hold() == OperationRecord.Hold.HALTED) {
            return UNKNOWN;
        }
        return switch (RecordState.of(found, now)) {
            case RUNNING -> IN_PROGRESS;
            case IN_DOUBT -> IN_DOUBT;
            case LAPSED -> claim.mode() == Claim.Mode.RERUN || claim.mode() == Claim.Mode.IN_STEPS ? GRANTED : IN_DOUBT;
            case UNFINISHED, UNDOING, STUCK -> claim.mode() == Claim.Mode.SPEND ? SPENT : GRANTED;
            case SPENT -> SPENT;
            default -> found.phase() == Phase.FINISHED ? RECEIPT : ENDED;
        };
    }
}
