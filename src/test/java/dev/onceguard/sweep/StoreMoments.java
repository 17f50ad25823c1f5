package dev.onceguard.sweep;

import dev.onceguard.store.RecordId;
import dev.onceguard.testing.StoreInterceptor;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import reactor.core.publisher.Mono;

/** Holds a claim or a record on its way to the real store, or the reply on its way back. */
@RequiredArgsConstructor
final class StoreMoments implements MethodInterceptor {
    /** A call that the guard repeats in the background may come during a later trial. */
    private final Map<RecordId, Trial> owners = new ConcurrentHashMap<>();

    private final Supplier<Trial> current;

    @Override
    public Object invoke(MethodInvocation call) throws Throwable {
        return switch (StoreInterceptor.purpose(call)) {
            case "claim" -> between(Moment.CLAIM_SENT, call, Moment.CLAIM_APPLIED);
            case "complete" -> between(Moment.RECORD_SENT, call, Moment.RECORD_APPLIED);
            default -> call.proceed();
        };
    }

    private CompletableFuture<?> between(Moment sent, MethodInvocation call, Moment applied) {
        Trial trial = owners.computeIfAbsent((RecordId) call.getArguments()[0], id -> current.get());
        return trial.track(trial.pass(sent)
                        .then(Mono.fromFuture(() -> proceed(call)))
                        .delayUntil(reply -> trial.pass(applied)))
                .toFuture()
                // What is on the wire cannot be cancelled.
                .copy();
    }

    @SneakyThrows
    private static CompletableFuture<?> proceed(MethodInvocation call) {
        return (CompletableFuture<?>) call.proceed();
    }
}
