package dev.onceguard.gateway;

import static org.springframework.cloud.gateway.support.ServerWebExchangeUtils.GATEWAY_REQUEST_URL_ATTR;

import java.io.IOException;
import java.net.URI;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.filter.RouteToRequestUrlFilter;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Mends two habits of Spring Cloud Gateway that a backend's clients would notice. It encodes a whole URL a second time if any
 * part looks unencoded, as {@code ids[]=1} does. And it answers 500 for a backend that cannot be reached.
 */
@Component
class RelayFilter implements GlobalFilter, Ordered {
    @Override
    public int getOrder() {
        return RouteToRequestUrlFilter.ROUTE_TO_URL_FILTER_ORDER + 1;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
        URI backend = exchange.getRequiredAttribute(GATEWAY_REQUEST_URL_ATTR);
        URI asked = exchange.getRequest().getURI();
        String target = asked.getRawPath() + (asked.getRawQuery() == null ? "" : "?" + asked.getRawQuery());
        exchange.getAttributes()
                .put(
                        GATEWAY_REQUEST_URL_ATTR,
                        URI.create(backend.getScheme() + "://" + backend.getRawAuthority() + target));
        return chain.filter(exchange)
                .onErrorMap(
                        IOException.class,
                        failure -> new ResponseStatusException(HttpStatus.BAD_GATEWAY, null, failure));
    }
}
