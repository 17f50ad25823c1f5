package dev.onceguard.webflux;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import reactor.core.publisher.Mono;

/** The blocking code that one work has under way. No cancel stops that, so the work is not over before it has returned. */
@SuppressWarnings("CollectionUndefinedEquality") // Futures are told apart by identity.
final class BlockingCode {
    private final Set<CompletableFuture<?>> underWay = ConcurrentHashMap.newKeySet();

    @SuppressWarnings("FutureReturnValueIgnored") // Forgetting it cannot fail.
    void add(CompletableFuture<?> code) {
        underWay.add(code);
        code.whenComplete((result, failure) -> underWay.remove(code));
    }

    /** It never fails. */
    Mono<Void> returned() {
        return Mono.fromFuture(() -> CompletableFuture.allOf(underWay.toArray(CompletableFuture[]::new)), true)
                .onErrorComplete();
    }
}
