package dev.onceguard.web;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.CallerResolver;
import dev.onceguard.method.Futures;
import dev.onceguard.record.Sender;
import dev.onceguard.run.CurrentWork;
import dev.onceguard.run.ReactiveWork;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** Follows a handler's Mono, or a suspend function, to its end. It is apart, so that an application without Reactor never loads it. */
final class MonoResults {
    private MonoResults() {}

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
