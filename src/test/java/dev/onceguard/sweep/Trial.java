package dev.onceguard.sweep;

import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import lombok.RequiredArgsConstructor;
import reactor.core.publisher.Mono;

/** What the test and the application share about one key. */
@RequiredArgsConstructor
final class Trial {
    final String key = UUID.randomUUID().toString();
    final Gate gate = new Gate();
    /** Completing it fires the outer filter's timeout on the first request. */
    final CompletableFuture<Boolean> timeout = new CompletableFuture<>();
    /** Completes when the first request has left the outer filter, in whatever way. */
    final CompletableFuture<Boolean> ended = new CompletableFuture<>();
    /** The senders for whom the work has started: an effect that no rollback takes back. */
    final List<String> starts = new CopyOnWriteArrayList<>();

    private final AtomicInteger unfinished = new AtomicInteger();
    private final Moment held;

    Mono<Void> pass(Moment moment) {
        return moment == held ? gate.pass() : Mono.empty();
    }

    /** The trial is busy while this runs. */
    <T> Mono<T> track(Mono<T> activity) {
        return Mono.using(unfinished::incrementAndGet, count -> activity, count -> unfinished.decrementAndGet(), false);
    }

    boolean isIdle() {
        return ended.isDone() && unfinished.get() == 0;
    }
}
