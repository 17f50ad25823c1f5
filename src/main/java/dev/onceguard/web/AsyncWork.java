package dev.onceguard.web;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.CallerResolver;
import dev.onceguard.method.Futures;
import dev.onceguard.record.Sender;
import dev.onceguard.run.CurrentWork;
import dev.onceguard.run.ReactiveWork;
import dev.onceguard.run.Run;
import dev.onceguard.run.WorkEnd;
import dev.onceguard.store.PrivateField;
import jakarta.servlet.http.HttpServletRequest;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.request.async.AsyncRequestTimeoutException;
import org.springframework.web.context.request.async.CallableProcessingInterceptor;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.context.request.async.WebAsyncTask;
import org.springframework.web.context.request.async.WebAsyncUtils;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** Follows a handler's result to the real end of its work, which the container's timeout does not bring about. */
final class AsyncWork {
    static final List<Class<?>> TYPES = List.of(
            Callable.class, WebAsyncTask.class, DeferredResult.class, CompletionStage.class, CompletableFuture.class);

    private AsyncWork() {}

    static boolean isAsync(@Nullable Object result) {
        return result instanceof CompletionStage
                || result instanceof DeferredResult
                || result instanceof Callable
                || result instanceof WebAsyncTask;
    }

    /** Returns what Spring MVC should get. {@code ended} receives the work's value or exception before Spring MVC does. */
    @SuppressWarnings("FutureReturnValueIgnored") // Spring MVC awaits it.
    static Object follow(Object result, HttpServletRequest request, Run run, Consumer<@Nullable Object> ended) {
        if (result instanceof CompletionStage<?> stage) {
            return Futures.after(stage, (value, thrown) -> {
                ended.accept(thrown != null ? thrown : value);
                return completedFuture(true);
            });
        }
        if (result instanceof DeferredResult<?> deferred) {
            return standIn(deferred, run, ended);
        }
        followTask(request, run, ended);
        return result;
    }

    private static void followTask(HttpServletRequest current, Run run, Consumer<@Nullable Object> ended) {
        AtomicBoolean taken = new AtomicBoolean();
        // A task that was rejected, or still queued when the request ended, never runs.
        run.whenAnswered(() -> {
            if (taken.compareAndSet(false, true)) {
                run.workEnded(WorkEnd.THREW);
            }
        });
        WebAsyncUtils.getAsyncManager(current)
                .registerCallableInterceptor(AsyncWork.class, new CallableProcessingInterceptor() {
                    private Runnable leave = () -> {};

                    @Override
                    public <T> void preProcess(NativeWebRequest request, Callable<T> task) {
                        if (!taken.compareAndSet(false, true)) {
                            throw new AsyncRequestTimeoutException();
                        }
                        leave = run.enter();
                    }

                    @Override
                    public <T> void postProcess(NativeWebRequest request, Callable<T> task, @Nullable Object result) {
                        ended.accept(result);
                        leave.run();
                    }
                });
    }

    /** Stops start-up if this Spring's DeferredResult lacks a field that {@link #standIn} reads. */
    static void checkDeferredResult() {
        EnumSet.range(PrivateField.DEFERRED_RESULT_TIMEOUT, PrivateField.DEFERRED_RESULT_COMPLETION_CALLBACK)
                .forEach(field -> field.check(DeferredResult.class));
    }

    /**
     * A DeferredResult that timed out swallows the work's result. So Spring MVC gets a stand-in to time out, with the
     * original's settings, for which there are no getters.
     */
    @SuppressWarnings("unchecked")
    private static DeferredResult<Object> standIn(
            DeferredResult<?> original, Run run, Consumer<@Nullable Object> ended) {
        Function<PrivateField, @Nullable Object> setting = field -> field.read(DeferredResult.class, original);
        DeferredResult<Object> standIn =
                new DeferredResult<>((Long) setting.apply(PrivateField.DEFERRED_RESULT_TIMEOUT), (Supplier<?>)
                        requireNonNull(setting.apply(PrivateField.DEFERRED_RESULT_TIMEOUT_RESULT)));
        AtomicReference<@Nullable Thread> givingUp = new AtomicReference<>();
        Consumer<Runnable> giveUp = callback -> {
            run.answerLost();
            givingUp.set(Thread.currentThread());
            try {
                callback.run();
            } finally {
                givingUp.set(null);
            }
        };
        if (setting.apply(PrivateField.DEFERRED_RESULT_TIMEOUT_CALLBACK) instanceof Runnable callback) {
            standIn.onTimeout(() -> giveUp.accept(callback));
        }
        if (setting.apply(PrivateField.DEFERRED_RESULT_ERROR_CALLBACK) instanceof Consumer<?> callback) {
            standIn.onError(error -> giveUp.accept(() -> ((Consumer<Throwable>) callback).accept(error)));
        }
        if (setting.apply(PrivateField.DEFERRED_RESULT_COMPLETION_CALLBACK) instanceof Runnable callback) {
            standIn.onCompletion(callback);
        }
        original.setResultHandler(result -> {
            if (Thread.currentThread().equals(givingUp.get())) {
                // The application's callback took the place of the work's result, which can now never be seen.
                run.workEnded(WorkEnd.UNKNOWN);
            } else {
                ended.accept(result);
            }
            standIn.setResult(result);
        });
        return standIn;
    }

    /** Follows a handler's Mono, or a suspend function, to its end. It is apart, so that an application without Reactor never loads it. */
    static final class OfMono {
        private OfMono() {}

        /** The work leaves the request's thread, so what that thread knows goes into the Reactor context. */
        static Object asCurrentWork(Object result, @Nullable String caller, Sender sender) {
            CallerResolver known = () -> caller;
            return ReactiveWork.of(CurrentWork.entry(), (Mono<?>) result)
                    .contextWrite(Context.of(CallerResolver.class, known, Sender.class, sender));
        }

        /** The container's timeout cancels its subscription, which must not cancel the work. */
        static Object follow(Object result, Consumer<@Nullable Object> ended) {
            return Mono.deferContextual(context -> Mono.fromFuture(
                    Futures.after(((Mono<?>) result).contextWrite(context).toFuture(), (value, thrown) -> {
                        ended.accept(thrown != null ? thrown : value);
                        return completedFuture(true);
                    }),
                    true));
        }
    }
}
