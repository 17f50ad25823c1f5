package dev.onceguard.webflux;

import lombok.RequiredArgsConstructor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.Ordered;
import org.springframework.web.cors.reactive.CorsUtils;
import org.springframework.web.reactive.DispatcherHandler;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Sends a request past the guard's filter once more if it now leads to another handler, as when a later filter strips a prefix from its
 * path. It is a handler mapping because only those see a request after the last filter. It serves nothing of its own.
 */
@RequiredArgsConstructor
public final class RecaptureMapping implements HandlerMapping, Ordered {
    private final CaptureWebFilter filter;
    private final ObjectProvider<DispatcherHandler> dispatcher;

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Mono<Object> getHandler(ServerWebExchange exchange) {
        return CorsUtils.isPreFlightRequest(exchange.getRequest())
                ? Mono.empty()
                : filter.recapture(exchange, captured -> dispatcher.getObject().handle(captured))
                        .cast(Object.class);
    }
}
