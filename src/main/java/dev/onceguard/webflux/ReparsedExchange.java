package dev.onceguard.webflux;

import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.springframework.http.codec.ServerCodecConfigurer;
import org.springframework.http.codec.multipart.Part;
import org.springframework.util.MultiValueMap;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.ServerWebExchangeDecorator;
import org.springframework.web.server.adapter.DefaultServerWebExchange;
import org.springframework.web.server.i18n.AcceptHeaderLocaleContextResolver;
import reactor.core.publisher.Mono;

/**
 * An exchange reads its form from the request that it was made with, and answers "not modified" on the response that it was made
 * with. This one uses the kept body and the held response.
 */
final class ReparsedExchange extends ServerWebExchangeDecorator {
    private final ServerWebExchange own;
    private final ServerWebExchange parser;

    ReparsedExchange(ServerWebExchange exchange, boolean hasKeptBody, ServerCodecConfigurer codecs) {
        super(exchange);
        own = new DefaultServerWebExchange(
                exchange.getRequest(),
                exchange.getResponse(),
                any -> exchange.getSession(),
                codecs,
                new AcceptHeaderLocaleContextResolver());
        parser = hasKeptBody ? own : exchange;
    }

    @Override
    public boolean isNotModified() {
        return own.isNotModified();
    }

    @Override
    public boolean checkNotModified(Instant lastModified) {
        return own.checkNotModified(lastModified);
    }

    @Override
    public boolean checkNotModified(String etag) {
        return own.checkNotModified(etag);
    }

    @Override
    public boolean checkNotModified(@Nullable String etag, Instant lastModified) {
        return own.checkNotModified(etag, lastModified);
    }

    @Override
    public Mono<MultiValueMap<String, String>> getFormData() {
        return parser.getFormData();
    }

    @Override
    public Mono<MultiValueMap<String, Part>> getMultipartData() {
        return parser.getMultipartData();
    }

    @Override
    public Mono<Void> cleanupMultipart() {
        return parser.cleanupMultipart();
    }
}
