package dev.onceguard.webflux;

import static java.util.Objects.requireNonNull;

import dev.onceguard.IdempotencyException;
import dev.onceguard.engine.Guard;
import dev.onceguard.method.BeanMethodAdapter;
import dev.onceguard.method.CallSenders;
import dev.onceguard.method.GuardedMethod;
import dev.onceguard.method.MethodAdapter;
import dev.onceguard.method.PolicyRefusals;
import dev.onceguard.method.ValueCall;
import dev.onceguard.record.Sender;
import dev.onceguard.record.Submission;
import dev.onceguard.run.WorkMethod;
import java.util.Locale;
import java.util.concurrent.CompletionStage;
import lombok.RequiredArgsConstructor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.context.i18n.LocaleContextHolder;
import reactor.core.publisher.Mono;

/** Guards a method that is no HTTP handler, and returns a Mono or suspends. An empty Mono is a result like any other. */
@RequiredArgsConstructor
public final class MonoMethodAdapter implements MethodAdapter {
    /** Says who makes a call from reactive code. Ask on the calling thread, which outside WebFlux is the one that knows. */
    public interface SenderOfCall {
        Mono<Sender> ofCall(boolean withLogin);
    }

    private final BeanMethodAdapter values;
    private final Guard guard;
    private final ReactiveCallerResolver callers;
    private final SenderOfCall senders;
    private final PolicyRefusals refusals;

    @Override
    public boolean serves(WorkMethod method) {
        return method.isReactive();
    }

    @Override
    public void check(GuardedMethod method) {
        values.check(method);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The call follows the future.
    public Object invoke(WorkMethod work, @Nullable GuardedMethod annotated, MethodInvocation invocation) {
        GuardedMethod method = requireNonNull(annotated);
        Locale locale = LocaleContextHolder.getLocale();
        Mono<String> caller = method.needsCaller() ? callers.currentCaller() : Mono.empty();
        Mono<Sender> sender =
                method.policy().debounce() ? Mono.just(Sender.NONE) : senders.ofCall(CallSenders.countsLogin(method));
        return Mono.zip(caller.singleOptional(), sender)
                .flatMap(who -> GuardSubscriber.serve(guard, subscriber -> {
                    Submission submission = values.submission(
                            method, invocation.getArguments(), () -> who.getT1().orElse(null), who::getT2);
                    return Mono.using(
                            () -> values.call(method, null, () -> subscriber
                                    .start(() -> proceed(invocation))
                                    .toFuture()),
                            call -> subscriber
                                    .execute(method.policy(), submission, call)
                                    .flatMap(result -> Mono.fromCompletionStage((CompletionStage<?>) result)
                                            .cast(Object.class)),
                            ValueCall::close);
                }))
                .onErrorMap(IdempotencyException.class, refusal -> refusals.of(method.policy(), refusal, locale));
    }

    /**
     * Calls a method that returns a Mono or suspends. It never throws, and each call is a new one, since a Mono can be
     * subscribed to again.
     */
    @SuppressWarnings("unchecked") // Start-up has checked the type.
    static Mono<Object> proceed(MethodInvocation invocation) {
        try {
            // Aspects within the guard look for their invocation on the thread, which is no longer the caller's.
            Object result =
                    ExposeInvocationInterceptor.INSTANCE.invoke(((ProxyMethodInvocation) invocation).invocableClone());
            return result == null ? Mono.empty() : (Mono<Object>) result;
        } catch (Throwable e) {
            return Mono.error(e);
        }
    }
}
