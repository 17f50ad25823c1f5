package dev.onceguard.web;

import static java.util.Objects.requireNonNull;

import dev.onceguard.CallerResolver;
import dev.onceguard.IdempotencyException;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.engine.Guard;
import dev.onceguard.http.Admission;
import dev.onceguard.http.HttpSettings;
import dev.onceguard.http.Origin;
import dev.onceguard.http.Senders;
import dev.onceguard.http.StoredResponse.Replay;
import dev.onceguard.http.routes.GuardedHandlers;
import dev.onceguard.http.routes.HandlerInspector;
import dev.onceguard.method.BeanMethodAdapter;
import dev.onceguard.method.CallSenders;
import dev.onceguard.method.GuardedMethod;
import dev.onceguard.method.MethodAdapter;
import dev.onceguard.method.PolicyRefusals;
import dev.onceguard.method.finishing.Resumables;
import dev.onceguard.record.Submission;
import dev.onceguard.run.GuardedCall;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Resumable;
import dev.onceguard.run.Run;
import dev.onceguard.run.WorkMethod;
import dev.onceguard.store.Answer;
import java.io.ByteArrayInputStream;
import java.lang.reflect.Array;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.http.HttpStatusCode;
import org.springframework.scheduling.annotation.Async;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;

/** Guards Spring MVC handlers. Their keys come from the request, and belong to its caller. */
@RequiredArgsConstructor
public final class HandlerMethodAdapter implements MethodAdapter {
    private static final List<Class<?>> STREAMS = List.of(ResponseBodyEmitter.class, StreamingResponseBody.class);

    private final Guard guard;
    private final HandlerInspector inspector;
    private final CallerResolver callers;
    private final Senders senders;
    private final Supplier<Origin> origins;
    private final CallSenders calls;
    private final GuardedRoutes routes;
    private final Admission admission;
    private final PolicyRefusals refusals;
    private final HttpSettings settings;
    private final Resumables resumables;

    @Override
    public boolean serves(WorkMethod method) {
        return GuardedHandlers.isHandler(method);
    }

    @Override
    public boolean servesRequests() {
        return true;
    }

    @Override
    public void check(GuardedMethod method) {
        ResolvableType type = method.work().valueType();
        method.require(
                !method.work().isReactive() || !method.policy().transactional(), BeanMethodAdapter.NOT_TRANSACTIONAL);
        if (type.toClass().isAssignableFrom(DeferredResult.class)) {
            AsyncWork.checkDeferredResult();
        }
        if (AsyncWork.TYPES.contains(type.toClass())) {
            method.require(
                    !method.policy().transactional(),
                    "a transaction cannot follow an async handler. Return the value itself");
            method.requireBlocking(false);
            type = type.getGeneric();
        }
        Class<?> body = HandlerInspector.bodyOf(type);
        method.require(
                !Future.class.isAssignableFrom(body)
                        && AsyncWork.TYPES.stream().noneMatch(async -> async.isAssignableFrom(body)),
                "the end of its work cannot be seen. Return a plain Callable, WebAsyncTask, DeferredResult, CompletionStage or CompletableFuture");
        method.require(STREAMS.stream().noneMatch(stream -> stream.isAssignableFrom(body)), HandlerInspector.STREAM);
        HandlerInspector.check(method, type);
        method.require(
                Stream.of(method.method(), method.beanClass())
                        .noneMatch(element -> AnnotatedElementUtils.hasAnnotation(element, Async.class)),
                "@Async takes a handler off the request's thread before the guard sees it. Move @Async to a bean that it calls");
    }

    @Override
    public @Nullable Object invoke(WorkMethod work, @Nullable GuardedMethod annotated, MethodInvocation invocation)
            throws Throwable {
        Exchange exchange = RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current
                ? Exchange.of(current.getRequest())
                : null;
        Exchange.Arrival arrival = exchange == null ? null : exchange.arrival;
        if (exchange == null
                || arrival == null
                || !arrival.method().work().equals(work)
                || !exchange.delivery.giveWay()) {
            // A class or a rule covers requests, and this call is none that it fits.
            if (annotated == null) {
                return invocation.proceed();
            }
            throw notThroughFilter(work);
        }
        Policy policy = arrival.method().policy();
        try {
            return exchange.isWithinRunOf(policy.type())
                    ? invocation.proceed()
                    : execute(exchange, arrival, invocation);
        } catch (IdempotencyException e) {
            throw admission.explained(policy, refusals.of(policy, e, LocaleContextHolder.getLocale()));
        }
    }

    static IllegalStateException notThroughFilter(WorkMethod handler) {
        return GuardedMethod.misplaced(
                handler.method(),
                "this call did not come through Onceguard's filter. Call the handler over HTTP, and not from within itself;"
                        + " in a test, use @AutoConfigureMockMvc with its filters on, or set onceguard.enabled=false");
    }

    private @Nullable Object execute(Exchange exchange, Exchange.Arrival arrival, MethodInvocation invocation)
            throws Throwable {
        GuardedMethod method = arrival.method();
        String caller = callers.currentCaller();
        Submission submission = inspector.submission(
                method, arrival.incoming(), arrival.fingerprint(), invocation.getArguments(), caller);
        if (submission != null && !method.policy().debounce()) {
            boolean mayCollide = Senders.mayCollide(method.policy().keySource(), submission.key());
            submission = submission.withSender(
                    senders.ofRequest(origins.get(), mayCollide).and(routes.choiceOf(arrival.handler())));
        }
        Resumable resumable = resumables.of(
                method.work(), method.policy(), invocation.getArguments(), result -> status(method, result));
        return guard.execute(
                method.policy(), submission, new HandlerCall(method, invocation, exchange, caller, resumable));
    }

    @Override
    public int status(GuardedMethod method, @Nullable Object result) {
        return inspector.status(method, result, viewStatus(result));
    }

    private static @Nullable HttpStatusCode viewStatus(@Nullable Object result) {
        return result instanceof ModelAndView view ? view.getStatus() : null;
    }

    /** A call of a Spring MVC handler, whose answer is the response that is rendered after it has returned. */
    @RequiredArgsConstructor
    private final class HandlerCall implements GuardedCall {
        private final GuardedMethod handler;
        private final MethodInvocation invocation;
        private final Exchange exchange;
        private final @Nullable String caller;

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
            exchange.delivery = new ReplayDelivery(exchange, Replay.of(new ByteArrayInputStream(first.bytes())));
            // A proxy must not return null for a primitive.
            Class<?> type = handler.method().getReturnType();
            return type.isPrimitive() && type != void.class ? Array.get(Array.newInstance(type, 1), 0) : null;
        }

        @Override
        public void starting(Run run) {
            exchange.delivery = new FirstDelivery(exchange, run, settings.responseSize());
        }

        @Override
        public @Nullable Object proceed() throws Throwable {
            Object result = invocation.proceed();
            handler.require(
                    !(exchange.isGranted() && handler.policy().transactional() && AsyncWork.isAsync(result)),
                    "a transaction cannot follow an async result. Return the value itself");
            handler.requireBlocking(!AsyncWork.isAsync(result));
            return handler.work().isReactive() && result != null
                    ? AsyncWork.OfMono.asCurrentWork(result, caller, calls.current(true))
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
                            viewStatus(value),
                            delivery::hasErrorStatus);
                }
            };
            if (handler.work().isReactive() && result != null) {
                delivery.awaitDispatch();
                return AsyncWork.OfMono.follow(result, ended);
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
}
