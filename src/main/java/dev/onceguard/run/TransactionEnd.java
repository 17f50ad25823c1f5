package dev.onceguard.run;

/** What became of the transaction that holds the work's writes: the second of a run's three facts. */
public enum TransactionEnd {
    /** There was none that counts. */
    NONE,
    COMMITTED,
    ROLLED_BACK,
    /** Its commit threw and Spring rolled back, but the work kept the exception to itself. Only the work knows why. */
    UNEXPLAINED,
    /** Its commit threw, and its writes may stand. */
    UNKNOWN,
    /** The same, for a transactional step whose entry was no part of it, and so cannot tell. */
    UNTRACEABLE
}
