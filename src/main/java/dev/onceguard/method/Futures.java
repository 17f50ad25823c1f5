package dev.onceguard.method;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Lets the guard see a future's end before its caller does. */
public final class Futures {
    private Futures() {}

    /** Unlike a dependent stage, the returned future can be cancelled without cancelling the action. */
    @SuppressWarnings("FutureReturnValueIgnored") // Its outcome is passed on by hand.
    public static CompletableFuture<@Nullable Object> after(
            CompletionStage<?> stage, BiConsumer<@Nullable Object, @Nullable Throwable> action) {
        CompletableFuture<@Nullable Object> later = new CompletableFuture<>();
        stage.whenComplete((value, thrown) -> {
            try {
                action.accept(value, thrown);
            } finally {
                if (thrown == null) {
                    later.complete(value);
                } else {
                    later.completeExceptionally(thrown);
                }
            }
        });
        return later;
    }
}
