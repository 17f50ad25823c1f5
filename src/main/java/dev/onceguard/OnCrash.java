package dev.onceguard;

/** What a repeat gets when the first try's lease lapsed before it reported an end. */
public enum OnCrash {
    /** The refusal {@code outcome_unknown}, until someone settles the run. */
    HOLD,
    /** A new run. Only for work that is safe to repeat: the first try may be paused and not dead. */
    RERUN
}
