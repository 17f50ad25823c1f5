package dev.onceguard.method;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.IdempotencyException;
import dev.onceguard.store.Threads;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Lets the guard see a future's end before its caller does. */
public final class Futures {
    // The caller's callbacks may block, so they never run on the thread that brings the store's reply.
    private static final Executor CALLBACKS = Executors.newCachedThreadPool(Threads.named("result"));

    private Futures() {}

    /**
     * Returns a future that ends as the stage does, once the action's own stage is complete. Unlike a dependent stage, it
     * can be cancelled without cancelling the action. If the action's stage gives a refusal, the future fails with that instead.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // Each outcome is passed on by hand.
    public static CompletableFuture<@Nullable Object> after(
            CompletionStage<?> stage, BiFunction<@Nullable Object, @Nullable Throwable, CompletableFuture<?>> action) {
        CompletableFuture<@Nullable Object> later = new CompletableFuture<>();
        stage.whenComplete((value, thrown) -> {
            CompletableFuture<?> acted = completedFuture(true).thenCompose(now -> action.apply(value, thrown));
            acted.handleAsync(
                    (done, failure) -> {
                        Throwable end = done instanceof IdempotencyException refusal ? refusal : thrown;
                        return end == null ? later.complete(value) : later.completeExceptionally(end);
                    },
                    acted.isDone() ? Runnable::run : CALLBACKS);
        });
        return later;
    }
}
