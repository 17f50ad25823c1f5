package dev.onceguard.web;

import static java.util.Objects.requireNonNull;

import dev.onceguard.Attempt;
import dev.onceguard.core.CurrentAttempt;
import dev.onceguard.core.Verdict;
import dev.onceguard.method.Futures;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.request.async.AsyncRequestTimeoutException;
import org.springframework.web.context.request.async.CallableProcessingInterceptor;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.context.request.async.WebAsyncTask;
import org.springframework.web.context.request.async.WebAsyncUtils;

/** Follows a handler's result to the real end of its work, which the container's timeout does not bring about. */
final class AsyncWork {
    static final List<Class<?>> TYPES = List.of(
            Callable.class, WebAsyncTask.class, DeferredResult.class, CompletionStage.class, CompletableFuture.class);

    private AsyncWork() {}

    /** Returns what Spring MVC should get. {@code ended} receives the work's value or exception before Spring MVC does. */
    @SuppressWarnings("FutureReturnValueIgnored") // Spring MVC awaits it.
    static @Nullable Object follow(
            @Nullable Object result, Exchange exchange, Supplier<Attempt> attempt, Consumer<@Nullable Object> ended) {
        if (result instanceof CompletionStage<?> stage) {
            exchange.awaitAsync(() -> {});
            return Futures.after(stage, (value, thrown) -> ended.accept(thrown != null ? thrown : value));
        }
        if (result instanceof DeferredResult<?> deferred) {
            exchange.awaitAsync(() -> {});
            return standIn(deferred, exchange, ended);
        }
        if (result instanceof Callable || result instanceof WebAsyncTask) {
            followTask(exchange, attempt, ended);
        } else {
            ended.accept(result);
        }
        return result;
    }

    private static void followTask(Exchange exchange, Supplier<Attempt> attempt, Consumer<@Nullable Object> ended) {
        AtomicBoolean taken = new AtomicBoolean();
        // A task that was rejected, or still queued when the request ended, never runs.
        exchange.awaitAsync(() -> {
            if (taken.compareAndSet(false, true)) {
                exchange.workEnded(Verdict.FAILED);
            }
        });
        WebAsyncUtils.getAsyncManager(exchange.request)
                .registerCallableInterceptor(AsyncWork.class, new CallableProcessingInterceptor() {
                    private Runnable leave = () -> {};

                    @Override
                    public <T> void preProcess(NativeWebRequest request, Callable<T> task) {
                        if (!taken.compareAndSet(false, true)) {
                            throw new AsyncRequestTimeoutException();
                        }
                        leave = CurrentAttempt.enter(attempt);
                    }

                    @Override
                    public <T> void postProcess(NativeWebRequest request, Callable<T> task, @Nullable Object result) {
                        leave.run();
                        ended.accept(result);
                    }
                });
    }

    /**
     * A DeferredResult that timed out swallows the work's result. So Spring MVC gets a stand-in to time out, with the
     * original's settings, for which there are no getters.
     */
    @SuppressWarnings("unchecked")
    private static DeferredResult<Object> standIn(
            DeferredResult<?> original, Exchange exchange, Consumer<@Nullable Object> ended) {
        DirectFieldAccessor fields = new DirectFieldAccessor(original);
        DeferredResult<Object> standIn =
                new DeferredResult<>((Long) fields.getPropertyValue("timeoutValue"), (Supplier<?>)
                        requireNonNull(fields.getPropertyValue("timeoutResult")));
        AtomicReference<@Nullable Thread> givingUp = new AtomicReference<>();
        Consumer<Runnable> giveUp = callback -> {
            exchange.spoil();
            givingUp.set(Thread.currentThread());
            try {
                callback.run();
            } finally {
                givingUp.set(null);
            }
        };
        if (fields.getPropertyValue("timeoutCallback") instanceof Runnable callback) {
            standIn.onTimeout(() -> giveUp.accept(callback));
        }
        if (fields.getPropertyValue("errorCallback") instanceof Consumer<?> callback) {
            standIn.onError(error -> giveUp.accept(() -> ((Consumer<Throwable>) callback).accept(error)));
        }
        if (fields.getPropertyValue("completionCallback") instanceof Runnable callback) {
            standIn.onCompletion(callback);
        }
        original.setResultHandler(result -> {
            if (Thread.currentThread().equals(givingUp.get())) {
                // The application's callback took the place of the work's result, which can now never be seen.
                exchange.workEnded(Verdict.IN_DOUBT);
            } else {
                ended.accept(result);
            }
            standIn.setResult(result);
        });
        return standIn;
    }
}
