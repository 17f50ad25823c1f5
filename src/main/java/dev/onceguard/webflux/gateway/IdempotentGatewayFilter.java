package dev.onceguard.webflux.gateway;

import dev.onceguard.http.routes.RouteRule;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.NettyWriteResponseFilter;
import org.springframework.core.Ordered;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Finds the rule for a request. A request that none fits passes through untouched. */
@RequiredArgsConstructor
public final class IdempotentGatewayFilter implements GatewayFilter, Ordered {
    private final List<RouteRule> rules;
    private final GuardedProxy proxy;

    /** Around the filter that writes the backend's response, and those that rewrite it. */
    @Override
    public int getOrder() {
        return NettyWriteResponseFilter.WRITE_RESPONSE_FILTER_ORDER - 2;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
        String method = exchange.getRequest().getMethod().name();
        Supplier<Destination> destination = SingletonSupplier.of(() -> Destination.of(exchange.getRequest()));
        for (RouteRule rule : rules) {
            if (rule.takes(method) && destination.get().isCoveredBy(rule)) {
                return proxy.serve(rule, exchange, chain);
            }
        }
        return chain.filter(exchange);
    }

    /** Returns a filter with only those of its rules. */
    public IdempotentGatewayFilter only(Predicate<RouteRule> wanted) {
        return new IdempotentGatewayFilter(rules.stream().filter(wanted).toList(), proxy);
    }
}
