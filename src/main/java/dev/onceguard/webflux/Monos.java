package dev.onceguard.webflux;

import java.util.concurrent.CompletableFuture;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** The few things that every reactive adapter does with a Mono. */
final class Monos {
    private Monos() {}

    /** Subscribes now, and apart from whoever waits for the result. A client that goes away then cancels nothing. */
    @SuppressWarnings("FutureReturnValueIgnored") // The sink gets every end.
    static <T> Mono<T> detached(Mono<T> work, ContextView context) {
        CompletableFuture<@Nullable T> result = work.contextWrite(context).toFuture();
        return Mono.create(sink -> result.whenComplete((value, failure) -> {
            if (failure == null) {
                sink.success(value);
            } else {
                sink.error(failure);
            }
        }));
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

    /** Goes on once the store has been told, and not on the thread that brings its reply. */
    static Mono<Void> after(CompletableFuture<?> stored) {
        return stored.isDone()
                ? Mono.empty()
                : Mono.fromFuture(stored, true).publishOn(Schedulers.parallel()).then();
    }
}
