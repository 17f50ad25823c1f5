package dev.onceguard.webflux;

import dev.onceguard.http.routes.GuardedHandlers;
import dev.onceguard.http.routes.RouteIndex;
import dev.onceguard.method.GuardedMethod;
import dev.onceguard.record.Sender;
import java.util.ArrayList;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.http.server.PathContainer;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.reactive.result.method.RequestMappingInfoHandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Finds the guarded handler of a request before the dispatcher does. Spring is asked only if there may be one. */
@RequiredArgsConstructor
public final class HandlerLookup {
    private final ObjectProvider<RequestMappingInfoHandlerMapping> beans;
    private final GuardedHandlers handlers;

    // The mappings as they were at the first request.
    private final SingletonSupplier<List<RequestMappingInfoHandlerMapping>> mappings =
            SingletonSupplier.of(this::mappings);
    private final SingletonSupplier<RouteIndex> index = SingletonSupplier.of(this::index);

    /** Empty if the request is not guarded. */
    Mono<GuardedMethod> guarded(ServerWebExchange exchange) {
        String method = exchange.getRequest().getMethod().name();
        PathContainer path = exchange.getRequest().getPath().pathWithinApplication();
        if (!index.obtain().mayGuard(method) || index.obtain().reach(method, path) == RouteIndex.Reach.UNGUARDED) {
            return Mono.empty();
        }
        return Flux.fromIterable(mappings.obtain())
                .concatMap(mapping -> mapping.getHandler(exchange))
                .next()
                // The dispatcher will meet the same error, and answer it.
                .onErrorComplete()
                .ofType(HandlerMethod.class)
                .mapNotNull(handler -> handlers.find(handler, method, () -> path));
    }

    /** For a request that has been given its handler. */
    Sender choiceOf(ServerWebExchange exchange) {
        return index.obtain().choiceOf(exchange.getRequiredAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE));
    }

    private List<RequestMappingInfoHandlerMapping> mappings() {
        return beans.orderedStream().toList();
    }

    private RouteIndex index() {
        List<RouteIndex.Route> routes = new ArrayList<>();
        mappings.obtain().forEach(mapping -> mapping.getHandlerMethods()
                .forEach((info, handler) -> routes.add(new RouteIndex.Route(
                        info.getPatternsCondition().getPatterns(),
                        info.getMethodsCondition().getMethods(),
                        handler,
                        List.of(
                                info.getHeadersCondition().getExpressions(),
                                info.getConsumesCondition().getExpressions(),
                                info.getProducesCondition().getExpressions()),
                        info.getCustomCondition() != null))));
        return new RouteIndex(routes, handlers);
    }
}
