package dev.onceguard.core.transaction;

import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/** Hears how the commits of a reactive transaction manager went, and of its rollbacks. */
final class ReactiveCommitListener implements TransactionExecutionListener {
    /** Weak, since Spring says no more of a commit once an after-commit callback has thrown. */
    private final Set<TransactionExecution> committing =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    ReactiveCommitListener() {
        Savepoint.checkFields();
    }

    @Override
    public void beforeCommit(TransactionExecution transaction) {
        if (!transaction.isReadOnly() && !transaction.isNested()) {
            committing.add(transaction);
        }
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        if (committing.remove(transaction) && failure != null && !CommitFailures.isRefusal(failure)) {
            LostCommit.report(failure);
        }
    }

    @Override
    public void beforeRollback(TransactionExecution transaction) {
        Savepoint.of(transaction).ifPresent(ReactiveRuns::rolledBackTo);
    }

    /** If a commit fails and so does its rollback, everyone gets only the rollback's exception. */
    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
        if (committing.remove(transaction) && failure != null) {
            LostCommit.report(failure);
        }
    }
}
