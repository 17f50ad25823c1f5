package dev.onceguard.webflux;

import dev.onceguard.Attempt;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.TokenGenerator;
import dev.onceguard.TokenResult;
import dev.onceguard.method.CallSenders;
import dev.onceguard.method.PendingMark;
import dev.onceguard.run.CurrentWork;
import dev.onceguard.webflux.GuardSubscriber.BlockingCode;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** The {@link ReactiveIdempotencyGuard} bean. */
@RequiredArgsConstructor
public final class DefaultReactiveGuard implements ReactiveIdempotencyGuard {
    /** A request's response, in the Reactor context. An application that has Reactor may have no web classes. */
    interface Answering {
        void markAsPending();
    }

    private final IdempotencyGuard guard;
    private final TokenGenerator tokens;
    private final ReactiveCallerResolver callers;
    private final MonoMethodAdapter.SenderOfCall senders;

    @Override
    public Mono<Attempt> currentAttempt() {
        return Mono.deferContextual(context -> Mono.fromCallable(() -> within(context, guard::currentAttempt)));
    }

    @Override
    public Mono<TokenResult> generatorToken(@Nullable String businessType) {
        return blocking(() -> tokens.generatorToken(businessType));
    }

    @Override
    public <T> Mono<T> blocking(Callable<? extends @Nullable T> code) {
        return Mono.zip(callers.currentCaller().defaultIfEmpty(""), senders.ofCall(true))
                .flatMap(who -> Mono.deferContextual(context -> {
                    CompletableFuture<@Nullable T> result = new CompletableFuture<>();
                    context.<BlockingCode>getOrEmpty(BlockingCode.class).ifPresent(work -> work.add(result));
                    AtomicBoolean pending = new AtomicBoolean();
                    Callable<@Nullable T> marked =
                            () -> PendingMark.by(() -> pending.set(true), () -> within(context, code));
                    // Not as a Mono's own task, which a cancel would interrupt with its effect half done.
                    GuardThreads.WORK.schedule(() -> {
                        try {
                            result.complete(CarriedCaller.as(who.getT1(), () -> CallSenders.as(who.getT2(), marked)));
                        } catch (Throwable e) {
                            result.completeExceptionally(e);
                        }
                    });
                    return Mono.fromFuture(result, true).doOnTerminate(() -> {
                        if (pending.get()) {
                            context.<Answering>getOrEmpty(Answering.class).ifPresent(Answering::markAsPending);
                        }
                    });
                }));
    }

    private static <T extends @Nullable Object> T within(ContextView context, Callable<T> code) throws Exception {
        Runnable leave = context.<CurrentWork.Entry>getOrEmpty(CurrentWork.Entry.class)
                .map(CurrentWork.Entry::enter)
                .orElse(() -> {});
        try {
            return code.call();
        } finally {
            leave.run();
        }
    }
}
