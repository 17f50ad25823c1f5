package dev.onceguard.webflux;

import lombok.RequiredArgsConstructor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.Ordered;
import org.springframework.web.cors.reactive.CorsUtils;
import org.springframework.web.reactive.DispatcherHandler;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebHandler;
import reactor.core.publisher.Mono;

/**
 * Sends a request past the guard's filter once more if it has changed since, as when a later filter strips a prefix from its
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
        return CaptureWebFilter.hasChanged(exchange) && !CorsUtils.isPreFlightRequest(exchange.getRequest())
                ? Mono.just((WebHandler) changed -> filter.capture(changed, dispatcher.getObject()))
                : Mono.empty();
    }
}
