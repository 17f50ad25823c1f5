package dev.onceguard.store;

import dev.onceguard.RefusalCode;

/** How a claim ended. */
public sealed interface ClaimResult {
    ClaimResult UNAVAILABLE = new Refused(RefusalCode.STORE_UNAVAILABLE);

    ClaimResult OUTCOME_UNKNOWN = new Refused(RefusalCode.OUTCOME_UNKNOWN);

    /** The attempt was already released, so nothing was written. */
    ClaimResult TOO_LATE = UNAVAILABLE;

    /** The record is damaged or of a newer format. It is never treated as absent. */
    ClaimResult UNREADABLE = OUTCOME_UNKNOWN;

    ClaimResult IN_PROGRESS = new Refused(RefusalCode.IN_PROGRESS);

    ClaimResult KEY_REUSED = new Refused(RefusalCode.KEY_REUSED);
    ClaimResult NO_SUCH_TOKEN = new Refused(RefusalCode.TOKEN_INVALID);

    ClaimResult JOURNALED = new Journaled();

    /** The record is a journal, which a claim leaves alone. */
    record Journaled() implements ClaimResult {}

    /** The key is barred. */
    record Cancelled() implements ClaimResult {}

    /** The work may start. The number is above 1 after a takeover. */
    record Granted(int number) implements ClaimResult {}

    record Done(Answer answer) implements ClaimResult {}

    /** The record has ended, and its answer needs this much room. A store that bounds its replies in another way never says so. */
    record TooLarge(int size) implements ClaimResult {}

    record Refused(RefusalCode code) implements ClaimResult {}
}
