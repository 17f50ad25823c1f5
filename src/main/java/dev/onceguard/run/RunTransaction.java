package dev.onceguard.run;

import org.jspecify.annotations.Nullable;

/** The transaction side of one run. It tells the run, through {@link Run#transactionEnded}, how the transaction ended. */
public interface RunTransaction {
    /** Called on the work's thread before the work. */
    default void begin() {}

    /** Writes what an ORM has kept back, so that a violation is thrown as the work's own exception. */
    default void flush() {}

    /** The method is over and its own transaction with it, though its result has yet to do some of the work. */
    default void methodReturned() {}

    void workEnded(WorkEnd end, @Nullable Throwable thrown);

    /** Commits the transaction of a transactional run, with its record. No other transaction is the guard's to end. */
    default void commit() {}

    /** Rolls the transaction of a transactional run back, unless it has ended. */
    default void rollBack() {}

    /** Whether the record was made done in a transaction that committed. */
    default boolean committedRecord() {
        return false;
    }
}
