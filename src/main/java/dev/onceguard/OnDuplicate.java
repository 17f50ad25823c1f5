package dev.onceguard;

/** What a repeat gets once the work is done. */
public enum OnDuplicate {
    /** The first answer. */
    REPLAY,
    /** The refusal {@code duplicate}. No answer is stored. */
    REJECT
}
