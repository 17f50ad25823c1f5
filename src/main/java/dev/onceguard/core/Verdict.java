package dev.onceguard.core;

/** How the work ended, which decides what becomes of its record. */
public enum Verdict {
    DONE,
    FAILED,
    IN_DOUBT
}
