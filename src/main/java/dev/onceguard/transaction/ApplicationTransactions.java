package dev.onceguard.transaction;

import dev.onceguard.run.Run;
import dev.onceguard.run.RunTransaction;
import dev.onceguard.run.TransactionEnd;
import dev.onceguard.run.WorkEnd;
import dev.onceguard.run.WorkMethod;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.interceptor.TransactionAttribute;

/**
 * Follows the transactions around a run that is not transactional: its caller's, the method's own, and those that the
 * work opens. The guard ends none of them, and only says which one's end counts.
 */
final class ApplicationTransactions implements RunTransaction, RunsInTransaction.Member {
    private static final Set<Integer> JOINING = Set.of(
            TransactionDefinition.PROPAGATION_REQUIRED,
            TransactionDefinition.PROPAGATION_SUPPORTS,
            TransactionDefinition.PROPAGATION_MANDATORY,
            TransactionDefinition.PROPAGATION_NESTED);

    private final CompletableFuture<TransactionEnd> callers = new CompletableFuture<>();
    private final Run run;
    private final @Nullable TransactionAttribute declared;
    private final boolean reactive;

    /** Makes the run a member of its caller's transaction. Null if the caller has none. */
    private final @Nullable Consumer<RunsInTransaction.Member> entrance;

    private volatile boolean returned;

    ApplicationTransactions(
            Run run,
            @Nullable WorkMethod method,
            @Nullable TransactionAttribute declared,
            @Nullable Consumer<RunsInTransaction.Member> entrance) {
        this.run = run;
        this.declared = declared;
        this.reactive = method != null && method.isReactive();
        this.entrance = entrance;
    }

    @Override
    public void begin() {
        if (entrance != null) {
            run.evidence().commits.shelterStatements();
            entrance.accept(this);
        } else {
            callers.complete(TransactionEnd.NONE);
        }
    }

    @Override
    public void methodReturned() {
        returned = true;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // Reporting to the run cannot fail.
    public void workEnded(WorkEnd end, @Nullable Throwable thrown) {
        TransactionEnd own = end == WorkEnd.RETURNED ? null : CommitFailures.endOf(run.evidence().commits, thrown);
        if (own != null) {
            run.transactionEnded(own);
        } else if (end == WorkEnd.RETURNED || end == WorkEnd.HALF_DONE || leavesWritesToCaller(thrown)) {
            callers.thenAccept(run::transactionEnded);
        } else {
            run.transactionEnded(TransactionEnd.NONE);
        }
    }

    /**
     * Whether the caller can still commit what the method wrote under its {@code @Transactional}. Spring does not see a future
     * fail after the method has returned, and lets a reactive transaction commit though a method that joined it has failed.
     */
    private boolean leavesWritesToCaller(@Nullable Throwable thrown) {
        if (thrown == null || declared == null || declared.isReadOnly() || !joinsCaller()) {
            return false;
        }
        boolean rolledBack = reactive
                ? declared.getPropagationBehavior() == TransactionDefinition.PROPAGATION_NESTED
                : run.evidence().isEntered();
        return !rolledBack || commitsDespite(thrown);
    }

    private boolean joinsCaller() {
        return entrance != null && declared != null && JOINING.contains(declared.getPropagationBehavior());
    }

    private boolean commitsDespite(@Nullable Throwable thrown) {
        return thrown != null
                && declared != null
                && !declared.isReadOnly()
                && (returned || !declared.rollbackOn(thrown));
    }

    @Override
    public void ended(TransactionEnd how) {
        callers.complete(how);
    }

    @Override
    public Run run() {
        return run;
    }
}
