package dev.onceguard.run;

/** What a run tells its client of the whole operation, earlier tries included. */
public enum Outcome {
    /** Its answer is the operation's last word. */
    DONE,
    /** Nothing stands, and the key is free. */
    FAILED,
    /** An effect may stand, whatever its answer says. */
    UNKNOWN,
    /** It waits for someone else, and its key must be kept. */
    PENDING
}
