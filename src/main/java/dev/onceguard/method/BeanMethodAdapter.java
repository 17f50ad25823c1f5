package dev.onceguard.method;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.CallerResolver;
import dev.onceguard.IdempotencyException;
import dev.onceguard.OnDuplicate;
import dev.onceguard.engine.Guard;
import dev.onceguard.method.finishing.Resumables;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.record.Sender;
import dev.onceguard.record.Submission;
import dev.onceguard.run.CurrentWork;
import dev.onceguard.run.FailedResults;
import dev.onceguard.run.ResultJudge;
import dev.onceguard.run.Resumable;
import dev.onceguard.run.WorkMethod;
import java.io.InputStream;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.BaseStream;
import lombok.RequiredArgsConstructor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** Guards any method that is no HTTP handler. Its key is the same for every caller and thread. */
@RequiredArgsConstructor
public final class BeanMethodAdapter implements MethodAdapter {
    public static final String NOT_TRANSACTIONAL =
            "the guard's transaction cannot follow a Mono or a suspend function. Remove transactional, and use @Transactional";

    private static final List<Class<?>> UNFINISHED = List.of(
            Future.class, CompletionStage.class, Callable.class, BaseStream.class, Iterator.class, InputStream.class);

    private final Guard guard;
    private final ResultJudge classifiers;
    private final Expressions expressions;
    private final JsonValues json;
    private final CallerResolver callers;
    private final CallSenders senders;
    private final PolicyRefusals refusals;
    private final Resumables resumables;
    private final PendingMark pending;

    /** Whether the work behind a value of this type can go on after the value is returned. */
    private static boolean isUnfinished(Class<?> type) {
        return UNFINISHED.stream().anyMatch(unfinished -> unfinished.isAssignableFrom(type))
                || ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) != null;
    }

    static void requireFinished(Type resultType) {
        Assert.isTrue(
                !isUnfinished(ResolvableType.forType(resultType).toClass()),
                "The work must be over when it returns, so its result cannot be a future or a stream");
    }

    @Override
    public boolean serves(WorkMethod method) {
        return true;
    }

    @Override
    public void check(GuardedMethod method) {
        FailedResults.checkFields();
        method.require(
                method.policy().replayFor().isEmpty(),
                "it is no HTTP handler, so it has no status for replayFor. Remove that, and return a value that describes the failure");
        method.require(!method.policy().debounce() || json.isAvailable(), JsonValues.MISSING);
        method.require(
                method.hasKeyExpression() || method.policy().debounce(),
                "it is no HTTP handler, so no request brings it a key. Give it key = \"#...\"");
        method.require(!method.work().isReactive() || !method.policy().transactional(), NOT_TRANSACTIONAL);
        method.require(
                !isFuture(method) || !method.policy().transactional(),
                "a transaction cannot follow a future. Return the value itself");
        method.requireBlocking(!isFuture(method));
        ResolvableType type = ResolvableType.forType(valueType(method));
        method.require(
                !isUnfinished(type.toClass()),
                "the end of its work cannot be seen. Return a whole value, a Mono, a CompletionStage or a CompletableFuture");
        if (method.policy().onDuplicate() == OnDuplicate.REPLAY && !ClassUtils.isVoidType(type.toClass())) {
            method.require(
                    type.toClass() != Object.class,
                    "its result has no declared type to be read back as. Declare one, or set onDuplicate = REJECT");
            method.require(json.isAvailable(), JsonValues.MISSING);
        }
    }

    @Override
    public @Nullable Object invoke(WorkMethod work, @Nullable GuardedMethod annotated, MethodInvocation invocation)
            throws Throwable {
        GuardedMethod method = requireNonNull(annotated);
        try {
            return execute(method, invocation);
        } catch (IdempotencyException e) {
            throw refusals.of(method.policy(), e, LocaleContextHolder.getLocale());
        }
    }

    private @Nullable Object execute(GuardedMethod method, MethodInvocation invocation) throws Throwable {
        Submission submission = submission(
                method, invocation.getArguments(), callers, () -> senders.current(CallSenders.countsLogin(method)));
        Resumable resumable = resumables.of(
                method.work(), method.policy(), invocation.getArguments(), result -> status(method, result));
        ValueCall call = call(method, resumable, invocation::proceed);
        try (call) {
            return guard.execute(method.policy(), submission, call);
        } finally {
            // Guarded work around it marks its own answer.
            if (call.isPending() && CurrentWork.outerRun() == null) {
                pending.set();
            }
        }
    }

    @Override
    public int status(GuardedMethod method, @Nullable Object result) {
        if (FailedResults.exceptionOf(result) != null) {
            return 500;
        }
        return classifiers.isFailure(method.policy().type(), result) ? 400 : 200;
    }

    /** Returns null if the key is missing. */
    public @Nullable Submission submission(
            GuardedMethod method, @Nullable Object[] arguments, CallerResolver caller, Supplier<Sender> sender) {
        if (method.policy().debounce()) {
            return Submission.ofRequest(
                    method.policy().type(),
                    requireNonNullElse(caller.currentCaller(), ""),
                    json.digest(method.work().arguments(arguments)));
        }
        Submission submission = expressions.submission(method, arguments, "", caller);
        return submission == null
                ? null
                : CallSenders.sent(submission, sender.get(), method.work().arguments(arguments));
    }

    /** The body of a reactive method gives its Mono as a future. */
    public ValueCall call(GuardedMethod method, @Nullable Resumable resumable, ValueCall.Body body) {
        return new ValueCall(
                json,
                classifiers,
                method.work(),
                valueType(method),
                isFuture(method) || method.work().isReactive(),
                resumable,
                body);
    }

    private static boolean isFuture(GuardedMethod method) {
        Class<?> type = method.method().getReturnType();
        return type == CompletionStage.class || type == CompletableFuture.class;
    }

    private static Type valueType(GuardedMethod method) {
        Type type = method.work().valueType().getType();
        if (!isFuture(method)) {
            return type;
        }
        return type instanceof ParameterizedType future ? future.getActualTypeArguments()[0] : Object.class;
    }
}
