package dev.onceguard.web;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.CallerResolver;
import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.core.CurrentAttempt;
import dev.onceguard.core.Guard;
import dev.onceguard.core.Judge;
import dev.onceguard.core.Run;
import dev.onceguard.core.Start;
import dev.onceguard.core.Verdict;
import dev.onceguard.method.Entrance;
import dev.onceguard.method.Expressions;
import dev.onceguard.method.GuardedMethod;
import dev.onceguard.store.Submission;
import java.lang.reflect.Array;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.BaseStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.http.HttpEntity;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.scheduling.annotation.Async;
import org.springframework.stereotype.Controller;
import org.springframework.validation.Errors;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.service.annotation.HttpExchange;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;

/** Guards a Spring MVC handler: it claims, runs or replays, and judges how the handler ended. */
@CommonsLog
@RequiredArgsConstructor
public final class HandlerEntrance implements Entrance {
    private static final List<Class<?>> STREAMS =
            List.of(ResponseBodyEmitter.class, StreamingResponseBody.class, BaseStream.class);

    private final Guard guard;
    private final Judge judge;
    private final Expressions expressions;
    private final CallerResolver callers;
    private final WebSettings settings;
    private final AtomicBoolean warnedOfAnonymous = new AtomicBoolean();

    @Override
    public boolean serves(GuardedMethod method) {
        return AnnotatedElementUtils.hasAnnotation(method.beanClass(), Controller.class)
                && Stream.of(RequestMapping.class, HttpExchange.class)
                        .anyMatch(mapping -> AnnotatedElementUtils.hasAnnotation(method.method(), mapping));
    }

    @Override
    public void check(GuardedMethod method) {
        ResolvableType type = ResolvableType.forMethodReturnType(method.method(), method.beanClass());
        if (AsyncWork.TYPES.contains(type.toClass())) {
            method.require(
                    !method.policy().transactional(),
                    "a transaction cannot follow an async handler. Return the value itself");
            type = type.getGeneric();
        }
        Class<?> body = (HttpEntity.class.isAssignableFrom(type.toClass()) ? type.getGeneric() : type).toClass();
        method.require(
                !Future.class.isAssignableFrom(body)
                        && AsyncWork.TYPES.stream().noneMatch(async -> async.isAssignableFrom(body)),
                "the end of its work cannot be seen. Return a plain Callable, WebAsyncTask, DeferredResult, CompletionStage or CompletableFuture");
        method.require(
                STREAMS.stream().noneMatch(stream -> stream.isAssignableFrom(body))
                        && ReactiveAdapterRegistry.getSharedInstance().getAdapter(body) == null,
                "a stream cannot be stored and replayed. Return a whole value");
        method.require(
                Stream.of(method.method(), method.beanClass())
                        .noneMatch(element -> AnnotatedElementUtils.hasAnnotation(element, Async.class)),
                "@Async takes a handler off the request's thread before the guard sees it. Move @Async to a bean that it calls");
    }

    @Override
    public @Nullable Object invoke(GuardedMethod method, MethodInvocation invocation) throws Throwable {
        Exchange exchange = RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current
                ? Exchange.of(current.getRequest())
                : null;
        Exchange.Arrival arrival = exchange == null ? null : exchange.arrival;
        if (exchange == null
                || arrival == null
                || !arrival.method().method().equals(method.method())
                || exchange.isGuarded()) {
            throw GuardedMethod.misplaced(
                    method.method(),
                    "this call did not come through Onceguard's filter. Call the handler over HTTP, once in a request;"
                            + " in a test, use @AutoConfigureMockMvc with its filters on, or set onceguard.enabled=false");
        }
        String caller = requireNonNullElse(callers.currentCaller(), "");
        Submission submission = method.hasKeyExpression()
                ? expressions.submission(method, invocation.getArguments(), caller)
                : submission(method, arrival, caller);
        if (submission == null) {
            return method.runWithoutKey(invocation);
        }
        Start start = guard.begin(method.policy(), submission);
        if (start instanceof Start.Replay replay) {
            StoredResponse stored = StoredResponse.from(replay.answer());
            if (stored == null) {
                throw new IdempotencyException(RefusalCode.DUPLICATE);
            }
            exchange.replay(stored);
            guard.outcomes().count(method.policy().type(), "replayed");
            Class<?> type = method.method().getReturnType();
            return type.isPrimitive() && type != void.class ? Array.get(Array.newInstance(type, 1), 0) : null;
        }
        Run run = (Run) start;
        exchange.capture(run, method.policy().transactional());
        Consumer<@Nullable Object> ended = result -> exchange.workEnded(
                result instanceof Throwable thrown
                        ? judge.threw(method.policy(), thrown)
                        : verdict(method, invocation, exchange, result));
        Object result;
        try {
            result = CurrentAttempt.during(run::attempt, invocation);
            if (method.policy().transactional()) {
                method.require(
                        AsyncWork.TYPES.stream().noneMatch(type -> type.isInstance(result)),
                        "a transaction cannot follow an async result. Return the value itself");
                run.flush();
            }
        } catch (Throwable e) {
            ended.accept(e);
            throw e;
        }
        return AsyncWork.follow(result, exchange, run::attempt, ended);
    }

    /** Returns null if the request has no key. */
    private @Nullable Submission submission(GuardedMethod method, Exchange.Arrival arrival, String caller) {
        if (method.policy().debounce()) {
            return Submission.ofRequest(method.policy().type(), caller, arrival.fingerprint());
        }
        boolean token = method.annotation().token();
        String key = RequestKey.read(arrival.request(), token ? settings.tokenParameter() : null);
        if (key == null) {
            return null;
        }
        String type = method.policy().type();
        if (token) {
            return Submission.ofToken(type, key, caller, arrival.fingerprint());
        }
        if (caller.isEmpty() && !warnedOfAnonymous.get() && !warnedOfAnonymous.getAndSet(true)) {
            log.warn("An anonymous caller sent a key for " + type
                    + ". Anonymous callers count as one, so whoever repeats a key and its"
                    + " request gets its answer. Have clients use random keys, or define a CallerResolver bean.");
        }
        return Submission.ofKey(type, key, caller, arrival.fingerprint());
    }

    private Verdict verdict(
            GuardedMethod method, MethodInvocation invocation, Exchange exchange, @Nullable Object result) {
        if (isError(method, exchange, result)) {
            return Verdict.FAILED;
        }
        for (Object argument : invocation.getArguments()) {
            if (argument instanceof Errors errors && errors.hasErrors()) {
                return Verdict.FAILED;
            }
        }
        Verdict verdict = judge.returned(method.policy(), result);
        return verdict == Verdict.DONE && result instanceof HttpEntity<?> entity && entity.hasBody()
                ? judge.returned(method.policy(), entity.getBody())
                : verdict;
    }

    private static boolean isError(GuardedMethod method, Exchange exchange, @Nullable Object result) {
        if (result instanceof ResponseEntity<?> entity) {
            return entity.getStatusCode().isError();
        }
        if (result instanceof ModelAndView view && view.getStatus() != null) {
            return view.getStatus().isError();
        }
        ResponseStatus declared = AnnotatedElementUtils.findMergedAnnotation(method.method(), ResponseStatus.class);
        return (result instanceof ProblemDetail problem && problem.getStatus() >= 400)
                || (result instanceof ErrorResponse error
                        && error.getStatusCode().isError())
                || (declared != null && declared.code().isError())
                || exchange.hasErrorStatus();
    }
}
