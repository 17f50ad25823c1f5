package dev.onceguard.core.transaction;

import dev.onceguard.core.Run;
import dev.onceguard.core.TransactionEnd;
import dev.onceguard.store.FoundRecord;
import dev.onceguard.store.RecordId;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.util.CollectionUtils;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The runs inside one reactive transaction. They may begin on any thread, and even once it has ended. */
@RequiredArgsConstructor
final class ReactiveRuns implements TransactionSynchronization, Ordered {
    private record Joined(RunsInTransaction.Member member, List<Savepoint> savepoints) {}

    /** The open transactions that have a run behind a savepoint. */
    private static final Set<ReactiveRuns> WITH_SAVEPOINTS = ConcurrentHashMap.newKeySet();

    private final Queue<Joined> members = new ConcurrentLinkedQueue<>();
    private final Map<RecordId, Run> latest = new ConcurrentHashMap<>();
    private final CompletableFuture<TransactionEnd> end = new CompletableFuture<>();
    private final TransactionContext transaction;

    /** Returns null outside a transaction, and outside any method that Spring shares a connection in, as under SUPPORTS. */
    static @Nullable ReactiveRuns in(Function<Object, @Nullable Object> context) {
        if (!(context.apply(TransactionContext.class) instanceof TransactionContext transaction)) {
            return null;
        }
        Set<TransactionSynchronization> callbacks = transaction.getSynchronizations();
        if (callbacks == null) {
            return null;
        }
        synchronized (callbacks) {
            ReactiveRuns runs = CollectionUtils.findValueOfType(callbacks, ReactiveRuns.class);
            if (runs == null) {
                runs = new ReactiveRuns(transaction);
                callbacks.add(runs);
            }
            return runs;
        }
    }

    /** Call it as the caller subscribes. What it returns makes a run a member, and is null if there is nothing to commit. */
    @SuppressWarnings("FutureReturnValueIgnored") // Reporting to a run cannot fail.
    @Nullable
    Consumer<RunsInTransaction.Member> entrance() {
        if (!transaction.isActualTransactionActive()) {
            return null;
        }
        List<Savepoint> savepoints = Savepoint.latestIn(transaction);
        if (!savepoints.isEmpty() && WITH_SAVEPOINTS.add(this)) {
            end.thenRun(() -> WITH_SAVEPOINTS.remove(this));
        }
        return member -> {
            members.add(new Joined(member, savepoints));
            latest.put(member.run().claim().id(), member.run());
            end.thenAccept(member::ended);
        };
    }

    @Nullable
    FoundRecord uncommitted(RecordId id) {
        Run run = latest.get(id);
        return run == null ? null : run.uncommitted();
    }

    static void rolledBackTo(@Nullable Savepoint savepoint) {
        WITH_SAVEPOINTS.stream()
                .flatMap(runs -> runs.members.stream())
                .filter(joined ->
                        savepoint != null && joined.savepoints().stream().anyMatch(savepoint::covers))
                .forEach(joined -> joined.member().ended(TransactionEnd.ROLLED_BACK));
    }

    /** First, since Spring calls no other callback once an after-commit one has thrown. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Mono<Void> afterCommit() {
        return afterCompletion(STATUS_COMMITTED);
    }

    /** The caller has no later chance to wait for the records. It does not go on on the thread that brings the store's reply. */
    @Override
    public Mono<Void> afterCompletion(int status) {
        end.complete(RunsInTransaction.endOf(status));
        CompletableFuture<Void> stored = CompletableFuture.allOf(members.stream()
                .map(joined -> joined.member().run().whenStored())
                .toArray(CompletableFuture[]::new));
        return stored.isDone() ? Mono.empty() : Mono.fromFuture(stored, true).publishOn(Schedulers.parallel());
    }
}
