package dev.onceguard.transaction;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.run.Evidence;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.Run;
import dev.onceguard.run.RunTransaction;
import dev.onceguard.run.TransactionEnd;
import dev.onceguard.run.WorkEnd;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.TransactionalStore;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.CannotCreateTransactionException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.interceptor.DefaultTransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.util.Assert;

/**
 * The transaction of a transactional run, which commits the work and its record together. The guard opens it, or joins
 * the caller's. The method's own {@code @Transactional} then joins it.
 */
@CommonsLog
@RequiredArgsConstructor
final class GuardTransaction implements RunTransaction, RunsInTransaction.Member {
    private final Run run;
    /** Null for the memory store, which cannot join a transaction and is told once that has ended. */
    private final @Nullable TransactionalStore store;

    private final PlatformTransactionManager manager;
    private final TransactionAttribute settings;
    private final GuardEvents events;

    private @Nullable TransactionStatus status;
    private @Nullable TransactionEnd end;
    private boolean recordWritten;
    /** Why the record was not written. If the rollback fails too, Spring throws that failure in its place. */
    private @Nullable RuntimeException notWritten;

    @Override
    public void begin() {
        DefaultTransactionAttribute definition = new DefaultTransactionAttribute(settings);
        // One with no name would have the stack searched for Spring Session at its commit.
        definition.setName(requireNonNullElse(definition.getName(), run.policy().type()));
        if (CommitListener.isAfterCommit()) {
            // The old transaction is over but still bound. Work that joined it could neither commit nor roll back.
            definition.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        }
        try {
            status = manager.getTransaction(definition);
        } catch (CannotCreateTransactionException e) {
            throw unavailable(e);
        }
        Assert.state(
                (store == null || store.sharesTransaction()) && RunsInTransaction.isTransactionOpen(),
                () -> "A transactional run of " + run.policy().type()
                        + " needs a transaction manager on the store's own DataSource");
        run.evidence().commits.shelterStatements();
        RunsInTransaction.join(this);
    }

    @Override
    public void flush() {
        requireNonNull(status).flush();
    }

    @Override
    public void workEnded(WorkEnd how, @Nullable Throwable thrown) {
        // The run itself commits or rolls back.
    }

    /** If the result is unknown, the client is told to retry: the record then says whether the commit happened. */
    @Override
    public void commit() {
        if (status == null || status.isCompleted() || end != null) {
            return;
        }
        Evidence own = Evidence.apart();
        Runnable leave = own.enter();
        try {
            manager.commit(status);
            // Spring swallows an Error in the callback that reports this.
            if (status.isNewTransaction()) {
                ended(recordWritten ? TransactionEnd.COMMITTED : TransactionEnd.ROLLED_BACK);
            }
        } catch (RuntimeException e) {
            if (notWritten != null) {
                throw notWritten;
            }
            throw CommitFailures.endOf(own.commits, e) != null ? unavailable(e) : e;
        } finally {
            leave.run();
        }
    }

    /** The record is written as late as this, so that its row is locked only for the commit itself. */
    @Override
    public void beforeCommit() {
        if (end == null && !recordWritten) {
            notWritten = store == null ? null : writeRecord(store);
            if (notWritten != null) {
                throw notWritten;
            }
            recordWritten = true;
        }
    }

    /** Returns what to throw if it fails. The commit may be the caller's own, so that is never an internal exception. */
    private @Nullable RuntimeException writeRecord(TransactionalStore store) {
        try {
            return run.completeInTransaction(store) ? null : recordNotFound();
        } catch (StoreException e) {
            return unavailable(e);
        }
    }

    /** Either another attempt has taken over, or the transaction cannot see the claim, which no retry would change. */
    private RuntimeException recordNotFound() {
        String type = run.policy().type();
        if (run.record().isUnchanged()) {
            return new IllegalStateException("A transactional run of " + type
                    + " was rolled back, because its transaction cannot see its claim. If the caller's transaction"
                    + " began before the call, make it READ COMMITTED, or make the call outside it. If the DataSource"
                    + " sends this thread to another database or schema than it does other threads, use"
                    + " @Transactional without transactional.");
        }
        events.leaseLost(type);
        return new IdempotencyException(RefusalCode.IN_PROGRESS);
    }

    /** A transaction that was joined is only marked, but it can no longer commit. */
    @Override
    public void rollBack() {
        try {
            if (status != null && !status.isCompleted() && end == null) {
                manager.rollback(status);
            }
        } catch (RuntimeException e) {
            log.warn("A rollback failed, which leaves it to the database: "
                    + StoreException.from(e, true).getMessage());
        } finally {
            ended(TransactionEnd.ROLLED_BACK);
        }
    }

    @Override
    public void ended(TransactionEnd how) {
        if (end == null) {
            end = how;
            run.transactionEnded(how);
        }
    }

    /** The guard's own transaction must first free its connection. */
    @Override
    public void awaitRecord() {
        if (!requireNonNull(status).isNewTransaction()) {
            run.whenStored().join();
        }
    }

    @Override
    public boolean committedRecord() {
        return store != null && recordWritten && end == TransactionEnd.COMMITTED;
    }

    @Override
    public Run run() {
        return run;
    }

    private static IdempotencyException unavailable(RuntimeException cause) {
        log.warn("A transactional run lost its database: "
                + StoreException.from(cause, true).getMessage());
        return new IdempotencyException(RefusalCode.STORE_UNAVAILABLE);
    }
}
