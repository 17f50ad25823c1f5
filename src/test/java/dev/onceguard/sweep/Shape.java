package dev.onceguard.sweep;

import java.util.Set;

/** Where the guard stands, and whose transaction the work has. */
enum Shape {
    HANDLER("/handler", Moment.AFTER_CALL, Moment.AFTER_COMMIT),
    HANDLER_WITH_OWN_TRANSACTION("/handler/transaction", Moment.AFTER_CALL),
    BEAN("/bean", Moment.AFTER_COMMIT),
    // These two start inside their transaction. Spring leaves one open that is cancelled as it begins, with no guard
    // too.
    BEAN_IN_CALLERS_TRANSACTION("/bean/transaction", Moment.ARRIVAL),
    RERUN_BEAN_IN_CALLERS_TRANSACTION("/bean/transaction/rerun", Moment.ARRIVAL);

    final String path;

    @SuppressWarnings("ImmutableEnumChecker") // It is a Set.of.
    private final Set<Moment> lacking;

    Shape(String path, Moment... lacking) {
        this.path = path;
        this.lacking = Set.of(lacking);
    }

    boolean passes(Moment moment) {
        return !lacking.contains(moment);
    }

    int successStatus() {
        return this == HANDLER ? 200 : 201;
    }

    boolean joinsCaller() {
        return this == BEAN_IN_CALLERS_TRANSACTION || this == RERUN_BEAN_IN_CALLERS_TRANSACTION;
    }

    boolean guardsHandler() {
        return this == HANDLER || this == HANDLER_WITH_OWN_TRANSACTION;
    }
}
