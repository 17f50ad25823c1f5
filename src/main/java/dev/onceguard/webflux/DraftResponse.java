package dev.onceguard.webflux;

import dev.onceguard.http.PortableHeaders;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.AbstractServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import reactor.core.publisher.Mono;

/** A status, headers and cookies that begin as those of another response, and reach that only if they are applied. */
final class DraftResponse extends AbstractServerHttpResponse {
    private final ServerHttpResponse target;

    /** The headers that it began with. */
    final HttpHeaders before;

    DraftResponse(ServerHttpResponse target) {
        super(target.bufferFactory());
        this.target = target;
        this.before = PortableHeaders.copy(target.getHeaders(), new HttpHeaders());
        PortableHeaders.copy(before, getHeaders());
        setStatusCode(target.getStatusCode());
    }

    void apply() {
        target.setStatusCode(getStatusCode());
        before.forEach((name, values) -> PortableHeaders.remove(target.getHeaders(), name));
        PortableHeaders.copy(getHeaders(), target.getHeaders());
        target.getCookies().addAll(getCookies());
    }

    @Override
    @SuppressWarnings("TypeParameterUnusedInFormals") // Spring's signature.
    public <T> T getNativeResponse() {
        return ServerHttpResponseDecorator.getNativeResponse(target);
    }

    @Override
    public void beforeCommit(Supplier<? extends Mono<Void>> action) {
        target.beforeCommit(action);
    }

    // A draft is never committed: HeldResponse takes the body.

    @Override
    protected Mono<Void> writeWithInternal(Publisher<? extends DataBuffer> body) {
        throw new UnsupportedOperationException();
    }

    @Override
    protected Mono<Void> writeAndFlushWithInternal(Publisher<? extends Publisher<? extends DataBuffer>> body) {
        throw new UnsupportedOperationException();
    }

    @Override
    protected void applyStatusCode() {}

    @Override
    protected void applyHeaders() {}

    @Override
    protected void applyCookies() {}
}
