package dev.onceguard.webflux;

import dev.onceguard.engine.Guard;
import dev.onceguard.record.Submission;
import dev.onceguard.run.CurrentWork;
import dev.onceguard.run.Evidence;
import dev.onceguard.run.GuardedCall;
import dev.onceguard.run.Policy;
import dev.onceguard.run.ReactiveWork;
import dev.onceguard.run.Run;
import dev.onceguard.run.Trace;
import dev.onceguard.run.Transactions;
import dev.onceguard.run.WorkEnd;
import io.micrometer.observation.Observation;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import lombok.AccessLevel;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * The code that has subscribed to a guarded call, and what the call's run takes from it. The claim and the record are always
 * seen to their end. So is the work, unless the subscriber has a transaction open: the work is then part of that, and is
 * cancelled with it, since whatever it wrote afterwards would commit alone.
 */
@RequiredArgsConstructor(access = AccessLevel.PRIVATE)
final class GuardSubscriber {
    private final CompletableFuture<Boolean> left = new CompletableFuture<>();
    private final Guard guard;
    private final ContextView context;
    private final Transactions transactions;

    /** Makes the call anew for each subscriber. */
    static <T> Mono<T> serve(Guard guard, Function<GuardSubscriber, Mono<T>> call) {
        return Mono.deferContextual(context -> {
            Transactions transactions = transactions(guard, context);
            GuardSubscriber subscriber = new GuardSubscriber(guard, lasting(context, transactions), transactions);
            return detached(Mono.defer(() -> call.apply(subscriber)), subscriber.context)
                    .doOnCancel(() -> subscriber.left.complete(true));
        });
    }

    /** For the code around a guarded call, which goes on for as long as the call's work does. */
    static <T> Mono<T> around(Guard guard, Mono<T> code) {
        return Mono.deferContextual(context -> {
            Transactions transactions = transactions(guard, context);
            return transactions.isOpen() ? code : detached(code, lasting(context, transactions));
        });
    }

    /** Subscribes now, and apart from whoever waits for the result. A client that goes away then cancels nothing. */
    @SuppressWarnings("FutureReturnValueIgnored") // The sink gets every end.
    private static <T> Mono<T> detached(Mono<T> work, ContextView context) {
        CompletableFuture<@Nullable T> result = work.contextWrite(context).toFuture();
        return Mono.create(sink -> result.whenComplete((value, failure) -> {
            if (failure == null) {
                sink.success(value);
            } else {
                sink.error(failure);
            }
        }));
    }

    /** The subscriber's context, without what the work could outlive. */
    private static ContextView lasting(ContextView context, Transactions transactions) {
        Context rest = Context.of(context);
        for (Object key : transactions.callersOwnKeys()) {
            rest = rest.delete(key);
        }
        return rest;
    }

    private static Transactions transactions(Guard guard, ContextView context) {
        return guard.transactionsIn(key -> context.getOrDefault(key, null));
    }

    /**
     * Claims, and gives what the call makes of the guard's decision. The call never starts on a driver's thread, and may block
     * if the subscriber's thread could.
     */
    Mono<Object> execute(Policy policy, @Nullable Submission submission, GuardedCall call) {
        Scheduler work = Schedulers.isInNonBlockingThread() ? Schedulers.parallel() : GuardThreads.WORK;
        // A call that guarded work makes must know of that work, on whichever thread it starts.
        Evidence outer = context.<Evidence>getOrEmpty(Evidence.class).orElseGet(Evidence::current);
        Observation parent = context.<Observation>getOrEmpty(Trace.CONTEXT_KEY).orElse(Observation.NOOP);
        try (Observation.Scope unused = parent.openScope()) {
            return Mono.fromFuture(
                    guard.executeAsync(
                            policy,
                            submission,
                            call,
                            transactions,
                            GuardThreads.WORK::schedule,
                            task -> work.schedule(() -> outer.during(task))),
                    true);
        }
    }

    /** Call it as the work starts. Whatever the work subscribes to can then find its attempt, and run steps. */
    Mono<Object> start(Supplier<Mono<Object>> work) {
        CurrentWork.Entry current = CurrentWork.entry();
        if (transactions.isOpen() && hasLeft()) {
            return cancelled(current, WorkEnd.THREW);
        }
        Mono<Object> started = ReactiveWork.of(current, work.get()).contextWrite(context);
        if (!transactions.isOpen()) {
            return started;
        }
        BlockingCode blocking = new BlockingCode();
        return started.contextWrite(all -> all.put(BlockingCode.class, blocking))
                .singleOptional()
                .takeUntilOther(Mono.fromFuture(left, true))
                .switchIfEmpty(blocking.returned().then(Mono.defer(() -> cancelled(current, WorkEnd.HALF_DONE))))
                .flatMap(Mono::justOrEmpty);
    }

    private static <T> Mono<T> cancelled(CurrentWork.Entry work, WorkEnd end) {
        Run run = work.run();
        if (run != null) {
            run.workEnded(end);
        }
        return Mono.error(new CancellationException("The caller was cancelled, and its transaction with it"));
    }

    boolean hasLeft() {
        return left.isDone();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The action reports to a run, which never throws at it.
    void whenLeft(Runnable action) {
        left.thenRun(action);
    }

    /** The blocking code that one work has under way. No cancel stops that, so the work is not over before it has returned. */
    @SuppressWarnings("CollectionUndefinedEquality") // Futures are told apart by identity.
    static final class BlockingCode {
        private final Set<CompletableFuture<?>> underWay = ConcurrentHashMap.newKeySet();

        @SuppressWarnings("FutureReturnValueIgnored") // Forgetting it cannot fail.
        void add(CompletableFuture<?> code) {
            underWay.add(code);
            code.whenComplete((result, failure) -> underWay.remove(code));
        }

        /** It never fails. */
        Mono<Void> returned() {
            return Mono.fromFuture(() -> CompletableFuture.allOf(underWay.toArray(CompletableFuture[]::new)), true)
                    .onErrorComplete();
        }
    }
}
