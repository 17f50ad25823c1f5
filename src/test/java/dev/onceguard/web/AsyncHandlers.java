package dev.onceguard.web;

import dev.onceguard.Idempotent;
import dev.onceguard.testing.Together;
import java.net.SocketTimeoutException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.context.request.async.WebAsyncTask;

@RestController
class AsyncHandlers {
    private static Supplier<ResponseEntity<String>> work() {
        IntSupplier work = GuardedApp.work();
        return () -> ResponseEntity.status(201).body("run " + work.getAsInt() + "x".repeat(20_000));
    }

    @Idempotent("async")
    @PostMapping("/async/callable")
    Callable<ResponseEntity<String>> callable() {
        return work()::get;
    }

    @Idempotent("async")
    @PostMapping("/async/task")
    WebAsyncTask<ResponseEntity<String>> task() {
        return new WebAsyncTask<>(work()::get);
    }

    @Idempotent("async")
    @PostMapping("/async/rejected")
    WebAsyncTask<ResponseEntity<String>> rejected() {
        return new WebAsyncTask<>(
                null,
                task -> {
                    throw new RejectedExecutionException();
                },
                work()::get);
    }

    @Idempotent(value = "async", noRetryFor = SocketTimeoutException.class)
    @PostMapping("/async/future")
    CompletableFuture<ResponseEntity<String>> future() {
        return Together.background(work());
    }

    @Idempotent("async")
    @PostMapping("/async/ready")
    CompletionStage<ResponseEntity<String>> ready() {
        return CompletableFuture.completedStage(work().get());
    }

    @Idempotent("async")
    @PostMapping("/async/deferred")
    @SuppressWarnings("FutureReturnValueIgnored")
    DeferredResult<ResponseEntity<String>> deferred(@RequestParam(defaultValue = "") String onTimeout) {
        ResponseEntity<String> later = ResponseEntity.accepted().body("later");
        DeferredResult<ResponseEntity<String>> result =
                onTimeout.equals("value") ? new DeferredResult<>(100L, later) : new DeferredResult<>();
        if (onTimeout.equals("callback")) {
            result.onTimeout(
                    () -> result.setErrorResult(ResponseEntity.status(504).build()));
        }
        Together.background(work())
                .handle((value, thrown) ->
                        thrown == null ? result.setResult(value) : result.setErrorResult(thrown.getCause()));
        return result;
    }
}
