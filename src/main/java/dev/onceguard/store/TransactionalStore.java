package dev.onceguard.store;

import dev.onceguard.record.Claim;

/** A store that can write a record in the application's own database transaction. Like the transaction, it blocks. */
public interface TransactionalStore extends Store {
    /** Whether writes are known to go to different databases, depending on the thread that asks. */
    boolean isRouted();

    /** Whether this thread's transaction is on the store's database. */
    boolean sharesTransaction();

    /**
     * Makes the attempt's running record done as part of this thread's transaction, with no answer if the database could
     * never take this one. Returns false if the transaction finds no such record, and must then roll back.
     */
    boolean completeInTransaction(Claim claim, Answer answer);

    /** As {@link #swap}, as part of this thread's transaction. */
    boolean swapInTransaction(RecordId id, Slot seen, Slot next);

    /** Whether the attempt's running record is there, seen from outside any transaction; false if it cannot tell in time. */
    boolean isStillOwner(Claim claim);
}
