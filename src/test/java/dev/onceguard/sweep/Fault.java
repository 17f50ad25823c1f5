package dev.onceguard.sweep;

/** What happens to a request at its moment. */
enum Fault {
    /** The client leaves while the request is held. */
    DISCONNECT,
    /** An outer filter's timeout fires while the request is held. */
    TIMEOUT,
    /** Redis is slow from this moment on. */
    SLOW_STORE,
    /** Redis is slow, and the client leaves just after the request has gone on. */
    LATE_DISCONNECT,
    /** Redis is slow, and the timeout fires just after the request has gone on. */
    LATE_TIMEOUT,
    /** A call to the store outlasts {@code store-timeout}, and then goes on. */
    STALLED_STORE;

    boolean canStrike(Moment moment) {
        return this != STALLED_STORE || moment.isInClaim() || moment == Moment.RECORD_SENT;
    }

    boolean cancels() {
        return this != SLOW_STORE && this != STALLED_STORE;
    }
}
