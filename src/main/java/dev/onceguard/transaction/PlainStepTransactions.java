package dev.onceguard.transaction;

import static java.util.Objects.requireNonNull;

import dev.onceguard.run.Evidence;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Run;
import dev.onceguard.run.RunTransaction;
import dev.onceguard.run.TransactionEnd;
import dev.onceguard.run.Transactions;
import dev.onceguard.run.WorkEnd;
import dev.onceguard.run.WorkMethod;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionStatus;

/** Gives a transactional step a transaction of the application's own, where the store cannot take part in it. */
@CommonsLog
@RequiredArgsConstructor
final class PlainStepTransactions implements Transactions {
    private final PlatformTransactionManager manager;

    @Override
    public void check(Policy policy, @Nullable WorkMethod method) {
        // It has its manager, and needs nothing of the store.
    }

    @Override
    public boolean commitsRecords() {
        return false;
    }

    @Override
    public RunTransaction of(Run run, @Nullable WorkMethod method) {
        return new StepTransaction(run);
    }

    @RequiredArgsConstructor
    private final class StepTransaction implements RunTransaction {
        private final Run run;
        private @Nullable TransactionStatus status;
        private boolean closing;

        @Override
        public void begin() {
            status = manager.getTransaction(null);
        }

        @Override
        public void flush() {
            requireNonNull(status).flush();
            AbortedTransactions.requireNone();
        }

        @Override
        public void workEnded(WorkEnd end, @Nullable Throwable thrown) {
            // The run itself commits or rolls back.
        }

        /** Spring also reports a rollback after a commit whose reply was lost, so only the database's own no is believed. */
        @Override
        public void commit() {
            if (closing) {
                return;
            }
            closing = true;
            TransactionStatus open = requireNonNull(status);
            TransactionEnd end = TransactionEnd.UNTRACEABLE;
            Evidence own = Evidence.apart();
            try {
                own.during(() -> manager.commit(open));
                end = TransactionEnd.COMMITTED;
            } catch (RuntimeException e) {
                if (CommitFailures.isRefusal(e) && CommitFailures.endOf(own.commits, e) == null) {
                    end = TransactionEnd.ROLLED_BACK;
                }
                throw e;
            } finally {
                run.transactionEnded(end);
            }
        }

        @Override
        public void rollBack() {
            if (closing) {
                return;
            }
            closing = true;
            try {
                if (status != null) {
                    manager.rollback(status);
                }
            } catch (RuntimeException e) {
                log.warn("A rollback failed, which leaves it to the database: "
                        + e.getClass().getName());
            } finally {
                run.transactionEnded(TransactionEnd.ROLLED_BACK);
            }
        }
    }
}
