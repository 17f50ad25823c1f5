package dev.onceguard.store;

/** A store that can write a row in the application's own database transaction. Like the transaction, it blocks. */
public interface TransactionalStore extends Store {
    /** Whether writes are known to go to different databases, depending on the thread that asks. */
    boolean isRouted();

    /** Whether this thread's transaction is on the store's database. */
    boolean sharesTransaction();

    /**
     * As {@link #swap}, as part of this thread's transaction. It says false if that does not find what was seen, and throws an
     * IllegalStateException if the work has spoilt the transaction.
     */
    boolean swapInTransaction(RecordId id, Slot seen, Slot next);
}
