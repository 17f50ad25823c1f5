package dev.onceguard.transaction;

import dev.onceguard.run.Commits;
import dev.onceguard.run.Evidence;
import dev.onceguard.run.Misuse;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.ReactiveTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.ClassUtils;

/** Tells {@link Commits} how each commit of a transaction manager went. */
public final class CommitListener implements TransactionExecutionListener {
    private static final String SPRING_SESSION = "org.springframework.session.jdbc.JdbcIndexedSessionRepository";
    private static final boolean HAS_SPRING_SESSION =
            ClassUtils.isPresent(SPRING_SESSION, CommitListener.class.getClassLoader());

    private CommitListener() {}

    /** Follows each transaction manager that is a bean. Boot would add a listener bean only to its own. */
    public static BeanPostProcessor installer() {
        return new BeanPostProcessor() {
            @Override
            public Object postProcessBeforeInitialization(Object bean, String name) {
                follow(bean);
                return bean;
            }

            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                return bean instanceof ReactiveTransactionManager ? ReactiveCommits.follow(bean) : bean;
            }
        };
    }

    static void follow(@Nullable Object manager) {
        if (manager instanceof PlatformTransactionManager
                && manager instanceof ConfigurableTransactionManager listening
                && listening.getTransactionExecutionListeners().stream().noneMatch(CommitListener.class::isInstance)) {
            listening.addListener(new CommitListener());
        }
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
            if (Evidence.current().commits.areForbidden()
                    && !transaction.isReadOnly()
                    && !isSpringSessions(transaction)) {
                throw new Misuse(
                        "The work has finished before, so a commit outside its steps would be a second one. Put a write in a step, and make a read readOnly.");
            }
            // Runs that began in another before-commit callback have missed their own.
            RunsInTransaction runs = RunsInTransaction.current();
            if (runs != null) {
                runs.beforeCommit(transaction.isReadOnly());
            }
            TransactionSynchronizationManager.registerSynchronization(new LastCallback(transaction));
        }
    }

    /** Spring reports every failed commit that it does not roll back as unknown, and gives the exception only here. */
    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        if (failure != null
                && transaction.isNewTransaction()
                && !transaction.isReadOnly()
                && !isSpringSessions(transaction)
                && CommitFailures.isRefusal(failure)) {
            Evidence.current().commits.known();
        }
    }

    @Override
    public void beforeRollback(TransactionExecution transaction) {
        Evidence.current().commits.shelterStatements();
    }

    /** Spring Session reads and writes a session in a transaction that has no name, so only its caller tells it apart. */
    private static boolean isSpringSessions(TransactionExecution transaction) {
        return HAS_SPRING_SESSION
                && transaction.getTransactionName().isEmpty()
                && StackWalker.getInstance().walk(frames -> frames.map(StackWalker.StackFrame::getClassName)
                        .dropWhile(name -> !name.equals(TransactionTemplate.class.getName()))
                        .filter(name -> !name.startsWith(TransactionTemplate.class.getPackageName()))
                        .limit(1)
                        .anyMatch(name -> name.startsWith(SPRING_SESSION)));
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
            if (transaction.isReadOnly() || isSpringSessions(transaction)) {
                return;
            }
            Commits commits = Evidence.current().commits;
            if (reached) {
                commits.committed();
            } else if (status == STATUS_ROLLED_BACK) {
                commits.failed();
            } else {
                commits.unknown();
            }
        }
    }
}
