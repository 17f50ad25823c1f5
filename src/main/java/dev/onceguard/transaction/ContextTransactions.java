package dev.onceguard.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.record.OperationRecord;
import dev.onceguard.run.Run;
import dev.onceguard.run.RunTransaction;
import dev.onceguard.run.Transactions;
import dev.onceguard.run.WorkMethod;
import dev.onceguard.store.RecordId;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionContextManager;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.util.context.Context;

/** The transaction that reactive code has in its context, at the moment when it subscribes to a guarded call. */
final class ContextTransactions implements Transactions {
    /** One of them is not public. */
    private static final Set<Object> SPRINGS_KEYS = TransactionContextManager.getOrCreateContextHolder()
            .andThen(TransactionContextManager.getOrCreateContext())
            .apply(Context.empty())
            .stream()
            .map(Map.Entry::getKey)
            .collect(Collectors.toUnmodifiableSet());

    private final Function<@Nullable WorkMethod, @Nullable TransactionAttribute> declared;

    /** Whether Spring shares a connection here, as it also does under SUPPORTS and NOT_SUPPORTED. */
    private final boolean shares;

    // Both are null unless a transaction is open.
    private final @Nullable ReactiveRuns runs;
    private final @Nullable Consumer<RunsInTransaction.Member> entrance;

    ContextTransactions(
            Function<Object, @Nullable Object> context,
            Function<@Nullable WorkMethod, @Nullable TransactionAttribute> declared) {
        this.declared = declared;
        TransactionContext transaction = (TransactionContext) context.apply(TransactionContext.class);
        Set<TransactionSynchronization> callbacks = transaction == null ? null : transaction.getSynchronizations();
        shares = callbacks != null;
        if (transaction != null && callbacks != null && transaction.isActualTransactionActive()) {
            runs = ReactiveRuns.among(callbacks);
            entrance = runs.entrance(Savepoint.latestIn(transaction));
        } else {
            runs = null;
            entrance = null;
        }
    }

    @Override
    public boolean isOpen() {
        return runs != null;
    }

    @Override
    public @Nullable OperationRecord uncommitted(RecordId id) {
        return runs == null ? null : runs.uncommitted(id);
    }

    @Override
    public CompletableFuture<?> makeWayFor(RecordId id) {
        return runs == null ? completedFuture(true) : runs.makeWayFor(id);
    }

    @Override
    public Set<Object> callersOwnKeys() {
        return shares && !isOpen() ? SPRINGS_KEYS : Set.of();
    }

    @Override
    public RunTransaction of(Run run, @Nullable WorkMethod method) {
        return new ApplicationTransactions(run, method, declared.apply(method), entrance);
    }
}
