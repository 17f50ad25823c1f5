package dev.onceguard.webflux;

import dev.onceguard.http.PortableHeaders;
import dev.onceguard.http.routes.Demands;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import lombok.RequiredArgsConstructor;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.annotation.AnnotationAwareOrderComparator;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.reactive.result.method.RequestMappingInfoHandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Refuses a request that must be guarded and is on its way to something that the guard cannot reach. It is the first handler
 * mapping, since only those see a request as the others will. It serves nothing of its own.
 */
@RequiredArgsConstructor
public final class UnguardedMapping implements HandlerMapping, PriorityOrdered {
    private record Other(HandlerMapping mapping, boolean isExempt) {
        boolean isWatched() {
            return !isExempt && mapping instanceof RequestMappingInfoHandlerMapping;
        }
    }

    private final Demands demands;
    private final ListableBeanFactory beans;

    /** Whether the route that has been found for a request guards it in another way, as a gateway's filter does. */
    private final Predicate<ServerWebExchange> guardsItself;

    /** As they were at the first request. */
    private final SingletonSupplier<List<Other>> others = SingletonSupplier.of(this::others);

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Mono<Object> getHandler(ServerWebExchange exchange) {
        ServerHttpRequest request = exchange.getRequest();
        Demands.Demand demand = demands.of(
                request.getMethod().name(),
                () -> request.getPath().pathWithinApplication(),
                name -> PortableHeaders.values(request.getHeaders(), name));
        if (demand == null) {
            return Mono.empty();
        }
        // If the filter has found its guarded handler, only an earlier mapping can take it away.
        return Mono.deferContextual(context -> check(demand, exchange, CaptureWebFilter.isCaptured(exchange, context)));
    }

    private Mono<Object> check(Demands.Demand demand, ServerWebExchange exchange, boolean captured) {
        return Flux.fromIterable(others.obtain())
                .takeWhile(other -> !(captured && other.isWatched()))
                .concatMap(other -> other.mapping()
                        .getHandler(exchange)
                        .flatMap(handler -> meets(demand, other, handler) || guardsItself.test(exchange)
                                ? Mono.just(handler)
                                : Mono.error(demand.unmet(other.mapping(), handler))))
                .next()
                .then(Mono.empty());
    }

    private boolean meets(Demands.Demand demand, Other other, Object handler) {
        return other.isExempt()
                || WebFluxEndpoints.doesNoWork(handler)
                || (other.isWatched() && handler instanceof HandlerMethod method && demands.isMetBy(demand, method));
    }

    private List<Other> others() {
        return BeanFactoryUtils.beansOfTypeIncludingAncestors(beans, HandlerMapping.class).entrySet().stream()
                .filter(bean -> !WebFluxEndpoints.isOurs(bean.getValue()))
                .sorted(Map.Entry.comparingByValue(AnnotationAwareOrderComparator.INSTANCE))
                .map(bean -> new Other(bean.getValue(), WebFluxEndpoints.isExempt(bean.getKey(), bean.getValue())))
                .toList();
    }
}
