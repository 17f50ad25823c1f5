package dev.onceguard.sweep;

/** Where a request can be held, in the order in which a guarded handler passes them. */
enum Moment {
    /** In a filter outside the guard, with the body unread. */
    ARRIVAL,
    BEFORE_CLAIM,
    CLAIM_SENT,
    /** Redis has the claim, and the guard does not know that yet. */
    CLAIM_APPLIED,
    BEFORE_DEBIT,
    BEFORE_CREDIT,
    AFTER_CREDIT,
    /** The guarded bean has returned to its caller. */
    AFTER_CALL,
    /** Inside PostgreSQL's commit of the credit. */
    IN_COMMIT,
    AFTER_COMMIT,
    RECORD_SENT,
    RECORD_APPLIED,
    /** The response is about to be written. */
    RESPONSE;

    boolean isInClaim() {
        return this == CLAIM_SENT || this == CLAIM_APPLIED;
    }
}
