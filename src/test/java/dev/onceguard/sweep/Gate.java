package dev.onceguard.sweep;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Holds the first that comes to it, and blocks no thread. */
final class Gate implements Pause {
    private final AtomicBoolean reached = new AtomicBoolean();
    private final CompletableFuture<Void> open = new CompletableFuture<>();

    Mono<Void> pass() {
        return Mono.defer(() -> reached.getAndSet(true) ? Mono.empty() : Mono.fromFuture(open, true));
    }

    @Override
    public boolean isReached() {
        return reached.get();
    }

    /** What waits goes on where it must not block, as after any reactive call. */
    @Override
    public void release() {
        Schedulers.parallel().schedule(() -> open.complete(null));
    }
}
