package dev.onceguard.webflux;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.budget.Buffer;
import dev.onceguard.http.OutcomeHeaders;
import dev.onceguard.http.PortableHeaders;
import dev.onceguard.http.StoredResponse;
import dev.onceguard.http.StoredResponse.Replay;
import dev.onceguard.store.Answer;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Holds a response back, so that its record is stored before the client sees anything. From the request's arrival until it
 * is sent, nothing here reads or writes the real response. So no outer filter's answer becomes the work's, and late work
 * cannot reach a response that the server has given to another request.
 */
final class HeldResponse extends ServerHttpResponseDecorator {
    private final CompletableFuture<Boolean> abandoned = new CompletableFuture<>();
    private final ServerHttpResponse real;
    private final Buffer memory;

    /** Subscribed to before a body that cannot be kept starts to flow. */
    private final Mono<Void> beforeFlow;

    /** Gets the real response's headers, once they are the work's. */
    private final Consumer<HttpHeaders> mark;

    /** What filters and CORS set before the work. A replay and a refusal have it too. */
    private final DraftResponse filters;

    /** What the work sets. While it is null, a body that is written passes through. */
    private volatile @Nullable DraftResponse work;

    private volatile boolean muted;
    private volatile boolean flowing;
    private volatile boolean released;

    HeldResponse(ServerHttpResponse real, Buffer memory, Mono<Void> beforeFlow, Consumer<HttpHeaders> mark) {
        super(real);
        this.real = real;
        this.memory = memory;
        this.beforeFlow = beforeFlow;
        this.mark = mark;
        this.filters = new DraftResponse(real);
    }

    @Override
    public ServerHttpResponse getDelegate() {
        return released && !abandoned.isDone() ? real : requireNonNullElse(work, filters);
    }

    void hold() {
        muted = false;
        if (work == null) {
            work = new DraftResponse(filters);
        }
    }

    /** Drops whatever is written from now on. */
    void mute() {
        hold();
        muted = true;
    }

    /** The client has gone, or an outer filter answers it. The real response is no longer ours to write. */
    void abandon() {
        abandoned.complete(true);
    }

    /** Takes back all that was set and written since the work began. What it returns writes the real response in its place. */
    Mono<Void> replaceWith(Mono<Void> own) {
        memory.clear();
        work = null;
        return pass(() -> own);
    }

    /** Writes a stored response to the real one, so it is for {@link #replaceWith}. */
    Mono<Void> write(Replay replay) {
        StoredResponse head = replay.head();
        long length = replay.length();
        head.headers().forEach(header -> PortableHeaders.remove(real.getHeaders(), header.getKey()));
        head.headers().forEach(header -> real.getHeaders().add(header.getKey(), header.getValue()));
        OutcomeHeaders.of(real.getHeaders()).markAsReplay();
        if (head.kind() == StoredResponse.Kind.ERROR_PAGE) {
            return Mono.error(new ResponseStatusException(HttpStatusCode.valueOf(head.status())));
        }
        real.setRawStatusCode(head.status());
        if (length == 0) {
            return Mono.empty();
        }
        if (length > 0) {
            real.getHeaders().setContentLength(length);
        }
        return real.writeWith(Chunks.of(replay.body(), length, real.bufferFactory()));
    }

    int status() {
        HttpStatusCode status = requireNonNullElse(work, filters).getStatusCode();
        return status == null ? 200 : status.value();
    }

    boolean isFlowing() {
        return flowing;
    }

    Answer snapshot(Predicate<String> keepsHeader) {
        DraftResponse draft = requireNonNull(work);
        List<Map.Entry<String, String>> headers = new ArrayList<>();
        draft.getHeaders().forEach((name, values) -> {
            if (name.equalsIgnoreCase(HttpHeaders.CONTENT_TYPE)) {
                values.stream().limit(1).forEach(type -> headers.add(Map.entry(HttpHeaders.CONTENT_TYPE, type)));
            } else if (keepsHeader.test(name) && !values.equals(PortableHeaders.values(draft.before, name))) {
                values.forEach(value -> headers.add(Map.entry(name, value)));
            }
        });
        return new StoredResponse(status(), StoredResponse.Kind.WRITTEN, headers).toAnswer(memory);
    }

    /** Sends what is held. */
    Mono<Void> send() {
        return released
                ? Mono.empty()
                : pass(() -> {
                    if (memory.size() == 0) {
                        return Mono.empty();
                    }
                    Publisher<DataBuffer> body = Chunks.of(memory.input(), memory.size(), bufferFactory());
                    if (real.getHeaders().getFirst(HttpHeaders.TRAILER) != null) {
                        // Trailers can follow only a body in chunks, and a server would send a Mono whole.
                        return real.writeWith(Flux.from(body));
                    }
                    PortableHeaders.remove(real.getHeaders(), HttpHeaders.TRANSFER_ENCODING);
                    real.getHeaders().setContentLength(memory.size());
                    return real.writeWith(body);
                });
    }

    @Override
    public Mono<Void> writeWith(Publisher<? extends DataBuffer> body) {
        if (!isHeld()) {
            return whileAwaited(() -> real.writeWith(body));
        }
        return Chunks.copies(body)
                .skipWhile(chunk -> muted || memory.append(chunk))
                .doOnSubscribe(subscription -> memory.clear())
                .switchOnFirst((first, rest) -> first.hasValue()
                        ? flow(() -> real.writeWith(
                                Chunks.of(memory, bufferFactory()).concatWith(rest.map(bufferFactory()::wrap))))
                        : rest.then())
                .then();
    }

    /** A stream is not held. */
    @Override
    public Mono<Void> writeAndFlushWith(Publisher<? extends Publisher<? extends DataBuffer>> body) {
        if (muted) {
            return writeWith(Flux.concat(body));
        }
        Supplier<Mono<Void>> write = () -> real.writeAndFlushWith(body);
        return isHeld() ? flow(write) : whileAwaited(write);
    }

    /** The server completes a held response when the filters have ended. */
    @Override
    public Mono<Void> setComplete() {
        return isHeld() ? Mono.empty() : whileAwaited(real::setComplete);
    }

    private boolean isHeld() {
        return work != null && !released;
    }

    private Mono<Void> flow(Supplier<Mono<Void>> write) {
        flowing = true;
        return beforeFlow.then(whileAwaited(write));
    }

    /** For a write from within the work's own chain, which no cancel reaches. */
    private Mono<Void> whileAwaited(Supplier<Mono<Void>> write) {
        return Mono.firstWithSignal(
                Mono.fromFuture(abandoned, true)
                        .then(Mono.error(() -> new SocketException("Nobody waits for this response"))),
                pass(write));
    }

    /** Gives the real response all that was set, and then writes to it. */
    private Mono<Void> pass(Supplier<Mono<Void>> write) {
        return Mono.defer(() -> {
            DraftResponse draft = work;
            if (!released && !real.isCommitted()) {
                if (draft != null) {
                    draft.apply();
                }
                filters.apply();
                mark.accept(real.getHeaders());
            }
            released = true;
            return write.get();
        });
    }
}
