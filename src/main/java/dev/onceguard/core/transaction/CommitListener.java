package dev.onceguard.core.transaction;

import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Tells {@link Commits} how each commit of a transaction manager went. */
public final class CommitListener implements TransactionExecutionListener {
    private CommitListener() {}

    /** Adds a listener to each transaction manager that is a bean. Boot would add a listener bean only to its own. */
    public static BeanPostProcessor installer() {
        return new BeanPostProcessor() {
            @Override
            public Object postProcessBeforeInitialization(Object bean, String name) {
                if (bean instanceof ConfigurableTransactionManager manager) {
                    manager.addListener(
                            bean instanceof PlatformTransactionManager
                                    ? new CommitListener()
                                    : new ReactiveCommitListener());
                }
                return bean;
            }
        };
    }

    /** Whether this thread is in a callback of a transaction that has ended, and whose connection is still bound. */
    static boolean isAfterCommit() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                && (!TransactionSynchronizationManager.isSynchronizationActive()
                        || TransactionSynchronizationManager.getSynchronizations().stream()
                                .anyMatch(LastCallback.class::isInstance));
    }

    /** Spring calls this after every other callback, just before it sends the commit. */
    @Override
    public void beforeCommit(TransactionExecution transaction) {
        if (transaction.isNewTransaction() && RunsInTransaction.isTransactionOpen()) {
            // Runs that began in another before-commit callback have missed their own.
            RunsInTransaction runs = RunsInTransaction.current();
            if (runs != null) {
                runs.beforeCommit(transaction.isReadOnly());
            }
            TransactionSynchronizationManager.registerSynchronization(new LastCallback(transaction));
        }
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        if (failure != null && transaction.isNewTransaction() && !transaction.isReadOnly()) {
            Commits.current().explained(failure);
        }
    }

    /** Spring stops at the first after-commit callback that throws. If this one is skipped, another threw. */
    @RequiredArgsConstructor
    private static final class LastCallback implements TransactionSynchronization {
        private final TransactionExecution transaction;
        private boolean reached;

        @Override
        public void afterCommit() {
            reached = true;
        }

        @Override
        public void afterCompletion(int status) {
            if (transaction.isReadOnly()) {
                return;
            }
            if (reached) {
                Commits.current().committed(transaction.getTransactionName());
            } else if (status == STATUS_ROLLED_BACK) {
                Commits.current().failed();
            } else {
                Commits.current().unknown();
            }
        }
    }
}
