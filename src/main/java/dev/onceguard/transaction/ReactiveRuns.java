package dev.onceguard.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.record.OperationRecord;
import dev.onceguard.run.TransactionEnd;
import dev.onceguard.run.WorkEnd;
import dev.onceguard.store.RecordId;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.util.CollectionUtils;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The runs inside one reactive transaction. They may begin on any thread, and even once it has ended. */
final class ReactiveRuns implements TransactionSynchronization, Ordered {
    private record Joined(RunsInTransaction.Member member, List<Savepoint> savepoints) {}

    private static final Duration STRAGGLERS = Duration.ofMillis(100);

    /** The transactions by their R2DBC connections. Weak throughout, since Spring may never say that one has ended. */
    private static final Map<Object, WeakReference<ReactiveRuns>> BY_CONNECTION =
            Collections.synchronizedMap(new WeakHashMap<>());

    private final Queue<Joined> members = new ConcurrentLinkedQueue<>();
    private final Map<RecordId, RunsInTransaction.Member> latest = new ConcurrentHashMap<>();
    private final CompletableFuture<TransactionEnd> end = new CompletableFuture<>();

    /** Those of the transaction that has these callbacks. */
    static ReactiveRuns among(Set<TransactionSynchronization> callbacks) {
        synchronized (callbacks) {
            ReactiveRuns runs = CollectionUtils.findValueOfType(callbacks, ReactiveRuns.class);
            if (runs == null) {
                runs = new ReactiveRuns();
                callbacks.add(runs);
            }
            return runs;
        }
    }

    /** Call it as the caller subscribes, with the latest savepoints. What it returns makes a run a member. */
    @SuppressWarnings("FutureReturnValueIgnored") // Reporting to a run cannot fail.
    Consumer<RunsInTransaction.Member> entrance(List<Savepoint> savepoints) {
        savepoints.forEach(savepoint -> BY_CONNECTION.putIfAbsent(savepoint.connection(), new WeakReference<>(this)));
        return member -> {
            members.add(new Joined(member, savepoints));
            latest.put(member.run().claim().id(), member);
            end.thenAccept(member::ended);
        };
    }

    @Nullable
    OperationRecord uncommitted(RecordId id) {
        RunsInTransaction.Member member = latest.get(id);
        return member == null ? null : member.run().uncommitted();
    }

    /** What the failed run wrote is now its retry's to answer for, since both end with this transaction. */
    CompletableFuture<?> makeWayFor(RecordId id) {
        RunsInTransaction.Member member = latest.get(id);
        if (member == null || member.run().workEnd() != WorkEnd.THREW) {
            return completedFuture(true);
        }
        member.ended(TransactionEnd.NONE);
        return member.run().whenStored();
    }

    /**
     * No synchronization hears of a rollback to a savepoint. Nor does it hear of the whole one, if a cancel comes while the
     * transaction is suspended.
     */
    static void rolledBackTo(Savepoint savepoint) {
        WeakReference<ReactiveRuns> known = BY_CONNECTION.get(savepoint.connection());
        ReactiveRuns runs = known == null ? null : known.get();
        if (runs == null) {
            return;
        }
        if (savepoint.isBeginning()) {
            runs.end.complete(TransactionEnd.ROLLED_BACK);
        }
        runs.members.stream()
                .filter(joined -> joined.savepoints().stream().anyMatch(savepoint::covers))
                .forEach(joined -> joined.member().ended(TransactionEnd.ROLLED_BACK));
    }

    /** First, since Spring calls no other callback once an after-commit one has thrown. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    /**
     * Work that is cancelled on one thread may be about to send a statement on another. If that came after the rollback, it would
     * commit alone. Nothing says when such a thread is through, so the transaction's end waits a moment for it.
     */
    @Override
    public Mono<Void> beforeCompletion() {
        boolean cutOff = members.stream()
                .map(joined -> joined.member().run().workEnd())
                .anyMatch(work -> work == null || work == WorkEnd.HALF_DONE);
        return cutOff ? Mono.delay(STRAGGLERS).then() : Mono.empty();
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
