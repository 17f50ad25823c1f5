package dev.onceguard.webflux.gateway;

import dev.onceguard.http.routes.RouteRule;
import java.util.List;
import java.util.function.Predicate;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.NettyWriteResponseFilter;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Finds the rule for a request. One that may or may not fit is guarded if it has a key, and any other passes through untouched. */
public final class IdempotentGatewayFilter implements GatewayFilter, Ordered {
    private final List<RouteRule> rules;

    /** The same rules, for a request that they may not be meant for. */
    private final List<RouteRule> lenient;

    private final GuardedProxy proxy;

    IdempotentGatewayFilter(List<RouteRule> rules, GuardedProxy proxy) {
        this.rules = rules;
        this.lenient = rules.stream().map(RouteRule::demandingNoKey).toList();
        this.proxy = proxy;
    }

    /** Around the filter that writes the backend's response, and those that rewrite it. */
    @Override
    public int getOrder() {
        return NettyWriteResponseFilter.WRITE_RESPONSE_FILTER_ORDER - 2;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
        String method = exchange.getRequest().getMethod().name();
        for (RouteRule rule : rules) {
            if (rule.takes(method) && Destination.of(exchange).isCoveredBy(rule)) {
                return proxy.serve(rule, exchange, chain);
            }
        }
        // Only after all those, so that no rule takes over the keys of one that fits for certain.
        for (RouteRule rule : lenient) {
            if (rule.takes(method)
                    && proxy.mayHaveKey(rule, exchange)
                    && Destination.of(exchange).mayBeCoveredBy(rule)) {
                return Destination.of(exchange).isExcludedByAny(rules)
                        ? chain.filter(exchange)
                        : proxy.serveGuarded(rule, exchange, chain);
            }
        }
        return chain.filter(exchange);
    }

    /** Returns a filter with only those of its rules. */
    public IdempotentGatewayFilter only(Predicate<RouteRule> wanted) {
        return new IdempotentGatewayFilter(rules.stream().filter(wanted).toList(), proxy);
    }
}
