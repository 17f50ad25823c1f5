package dev.onceguard.sweep;

/** Holds a request at one place. */
interface Pause {
    boolean isReached();

    /** It may be called again. */
    void release();
}
