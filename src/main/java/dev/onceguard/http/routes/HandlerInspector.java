package dev.onceguard.http.routes;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.IdempotencyException;
import dev.onceguard.Idempotent;
import dev.onceguard.http.Admission;
import dev.onceguard.http.Admission.Fingerprint;
import dev.onceguard.http.IncomingRequest;
import dev.onceguard.http.StoredResponse;
import dev.onceguard.method.Expressions;
import dev.onceguard.method.GuardedMethod;
import dev.onceguard.record.Submission;
import dev.onceguard.run.Causes;
import dev.onceguard.run.OwnNo;
import dev.onceguard.run.ResultJudge;
import dev.onceguard.run.Run;
import dev.onceguard.run.WorkEnd;
import dev.onceguard.store.Answer;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import java.util.stream.BaseStream;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.util.ClassUtils;
import org.springframework.validation.Errors;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.server.MethodNotAllowedException;

/** What a call of a handler submits, and what its run is told of how it ended. Both web stacks ask here. */
@CommonsLog
@RequiredArgsConstructor
public final class HandlerInspector {
    public static final String STREAM = "a stream cannot be stored and replayed. Return a whole value";

    private final Map<Method, OptionalInt> declaredStatuses = new ConcurrentHashMap<>();
    private final Admission admission;
    private final Expressions expressions;
    private final ResultJudge classifiers;

    /** Throws at start-up unless the handler gives a whole value. The type is what the handler gives in the end, out of any future. */
    public static void check(GuardedMethod method, ResolvableType type) {
        if (AnnotatedElementUtils.hasAnnotation(method.method(), Idempotent.class)
                && !GuardedHandlers.survivesProxy(method.beanClass())) {
            log.warn(ClassUtils.getQualifiedMethodName(method.method()) + " is guarded through a proxy, but "
                    + GuardedHandlers.BROKEN_BY_PROXY + ".");
        }
        Class<?> body = bodyOf(type);
        method.require(
                !BaseStream.class.isAssignableFrom(body)
                        && ReactiveAdapterRegistry.getSharedInstance().getAdapter(body) == null,
                STREAM);
    }

    public static Class<?> bodyOf(ResolvableType type) {
        return (HttpEntity.class.isAssignableFrom(type.toClass()) ? type.getGeneric() : type).toClass();
    }

    /** Returns null if the request has no key. The caller is null if anonymous. */
    public @Nullable Submission submission(
            GuardedMethod method,
            IncomingRequest request,
            Fingerprint fingerprint,
            @Nullable Object[] arguments,
            @Nullable String caller) {
        return unlessHead(
                request,
                method.hasKeyExpression()
                        ? expressions.submission(method, arguments, requireNonNullElse(caller, ""), () -> caller)
                        : admission.submission(
                                method.policy(), request, fingerprint.digest(), requireNonNullElse(caller, "")));
    }

    /** Link checkers and download managers send a HEAD. It would do the work, and nobody would get the answer. */
    public static @Nullable Submission unlessHead(IncomingRequest request, @Nullable Submission submission) {
        if (submission != null && request.method().equals("HEAD")) {
            throw new MethodNotAllowedException(HttpMethod.HEAD, List.of(HttpMethod.GET));
        }
        return submission;
    }

    /**
     * Tells the run that its handler has returned, and whether that has reported a failure.
     *
     * @param viewStatus the status that a returned view carries, if any
     * @param setErrorStatus whether the work set an error status on the response itself
     */
    public void returned(
            Run run,
            GuardedMethod method,
            @Nullable Object[] arguments,
            @Nullable Object result,
            @Nullable HttpStatusCode viewStatus,
            BooleanSupplier setErrorStatus) {
        for (Object argument : arguments) {
            if (argument instanceof Errors errors && errors.hasErrors()) {
                run.workRefused();
                return;
            }
        }
        run.workReturned(() -> status(method, result, viewStatus) >= 400
                || (given(result, viewStatus) == null && setErrorStatus.getAsBoolean()));
    }

    /**
     * Call it before an exception handler gets the exception. What that makes of the work's own exception is the run's answer,
     * which {@code replayFor} may keep, but a refusal or a denial never is, however it was wrapped.
     */
    public static void raised(Run run, Throwable thrown) {
        if (run.workEnd() != WorkEnd.THREW
                || Causes.of(thrown)
                        .anyMatch(cause -> cause instanceof IdempotencyException || OwnNo.isDenial(cause))) {
            run.answerLost();
        }
    }

    /** Nothing has handled the exception, so the server answers it with its page for this status, after the guard has left. */
    public static void unhandled(Run run, Throwable thrown, int status, UnaryOperator<Answer> toStore) {
        raised(run, thrown);
        run.answered(status, () -> toStore.apply(StoredResponse.errorPage(status)));
    }

    /** The status that a handler's result gives by itself. One that only a classifier calls a failure counts as a 400. */
    public int status(GuardedMethod method, @Nullable Object result, @Nullable HttpStatusCode viewStatus) {
        String type = method.policy().type();
        HttpStatusCode given = given(result, viewStatus);
        int status = given != null ? given.value() : declared(method, result);
        return status < 400
                        && (classifiers.isFailure(type, result)
                                || (result instanceof HttpEntity<?> entity
                                        && entity.hasBody()
                                        && classifiers.isFailure(type, entity.getBody())))
                ? 400
                : status;
    }

    private static @Nullable HttpStatusCode given(@Nullable Object result, @Nullable HttpStatusCode viewStatus) {
        return result instanceof ResponseEntity<?> entity ? entity.getStatusCode() : viewStatus;
    }

    private int declared(GuardedMethod method, @Nullable Object result) {
        int own = result instanceof ProblemDetail problem
                ? problem.getStatus()
                : result instanceof ErrorResponse error ? error.getStatusCode().value() : 200;
        return own >= 400
                ? own
                : declaredStatuses
                        .computeIfAbsent(method.method(), HandlerInspector::statusOf)
                        .orElse(own);
    }

    private static OptionalInt statusOf(Method method) {
        ResponseStatus declared = AnnotatedElementUtils.findMergedAnnotation(method, ResponseStatus.class);
        return declared == null
                ? OptionalInt.empty()
                : OptionalInt.of(declared.code().value());
    }
}
