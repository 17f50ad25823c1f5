package dev.onceguard.web;

import static java.util.Objects.requireNonNull;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.http.StoredResponse;
import dev.onceguard.http.routes.HandlerInspector;
import dev.onceguard.method.CallSenders;
import dev.onceguard.method.GuardedMethod;
import dev.onceguard.run.GuardedCall;
import dev.onceguard.run.Resumable;
import dev.onceguard.run.Run;
import dev.onceguard.run.WorkMethod;
import dev.onceguard.store.Answer;
import java.io.ByteArrayInputStream;
import java.lang.reflect.Array;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.web.servlet.ModelAndView;

/** A call of a Spring MVC handler, whose answer is the response that is rendered after it has returned. */
@RequiredArgsConstructor
final class HandlerCall implements GuardedCall {
    private final GuardedMethod handler;
    private final MethodInvocation invocation;
    private final Exchange exchange;
    private final @Nullable String caller;
    private final CallSenders senders;
    private final HandlerInspector inspector;
    private final int responseLimit;
    private final @Nullable Resumable resumable;

    @Override
    public @Nullable Resumable resumable() {
        return resumable;
    }

    @Override
    public WorkMethod method() {
        return handler.work();
    }

    @Override
    public BufferBudget.Account account() {
        return exchange.account;
    }

    @Override
    public @Nullable Object replay(Answer first) {
        requireNonNull(exchange.arrival).fingerprint().requireWhole();
        ByteArrayInputStream bytes = new ByteArrayInputStream(first.bytes());
        StoredResponse stored = StoredResponse.readFrom(bytes);
        if (stored == null) {
            throw new IdempotencyException(RefusalCode.DUPLICATE);
        }
        exchange.delivery = new ReplayDelivery(exchange, stored, bytes);
        // A proxy must not return null for a primitive.
        Class<?> type = handler.method().getReturnType();
        return type.isPrimitive() && type != void.class ? Array.get(Array.newInstance(type, 1), 0) : null;
    }

    @Override
    public void starting(Run run) {
        exchange.delivery = new FirstDelivery(exchange, run, responseLimit);
    }

    @Override
    public @Nullable Object proceed() throws Throwable {
        Object result = invocation.proceed();
        handler.require(
                !(exchange.delivery != null && handler.policy().transactional() && AsyncWork.isAsync(result)),
                "a transaction cannot follow an async result. Return the value itself");
        handler.requireBlocking(!AsyncWork.isAsync(result));
        return handler.work().isReactive() && result != null
                ? MonoResults.asCurrentWork(result, caller, senders.current(true))
                : result;
    }

    @Override
    public @Nullable Object returned(Run run, @Nullable Object result) {
        FirstDelivery delivery = (FirstDelivery) requireNonNull(exchange.delivery);
        Consumer<@Nullable Object> ended = value -> {
            if (value instanceof Throwable thrown) {
                run.workThrew(thrown);
            } else {
                inspector.returned(
                        run,
                        handler,
                        invocation.getArguments(),
                        value,
                        value instanceof ModelAndView view ? view.getStatus() : null,
                        delivery::hasErrorStatus);
            }
        };
        if (handler.work().isReactive() && result != null) {
            delivery.awaitDispatch();
            return MonoResults.follow(result, ended);
        }
        if (!AsyncWork.isAsync(result)) {
            ended.accept(result);
            return result;
        }
        delivery.awaitDispatch();
        return AsyncWork.follow(requireNonNull(result), exchange.request, run, ended);
    }

    @Override
    public void threw(Run run) {
        // Exception handlers are yet to answer, and the filter ends the run after them.
    }
}
