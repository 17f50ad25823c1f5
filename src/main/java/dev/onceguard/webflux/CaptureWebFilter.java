package dev.onceguard.webflux;

import dev.onceguard.method.GuardedMethod;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.Ordered;
import org.springframework.http.codec.ServerCodecConfigurer;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import org.springframework.web.server.WebHandler;
import reactor.core.publisher.Mono;

/** Gives a request that is on its way to a guarded handler its {@link GuardedExchange}. Any other goes on as it came. */
@RequiredArgsConstructor
public final class CaptureWebFilter implements WebFilter, Ordered {
    /** How the advisor finds the request, in the Reactor context. */
    record Arrival(GuardedMethod method, GuardedExchange exchange) {}

    /** The attribute that holds the request as it was passed on, once its handler had been looked up. */
    private static final String LOOKED_UP = CaptureWebFilter.class.getName();

    private final int order;
    private final HandlerLookup handlers;
    private final GuardedExchanges exchanges;
    private final ObjectProvider<ServerCodecConfigurer> codecs;

    @Override
    public int getOrder() {
        return order;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        return capture(exchange, chain::filter).contextWrite(context -> context.put(ServerWebExchange.class, exchange));
    }

    /** Whether a later filter, or a forward, has changed the request since its handler was looked up. */
    @SuppressWarnings("ReferenceEquality") // A request is changed by putting another in its place.
    static boolean hasChanged(ServerWebExchange exchange) {
        Object lookedUp = exchange.getAttribute(LOOKED_UP);
        return lookedUp != null && lookedUp != exchange.getRequest();
    }

    /** The same request may come here again, and keeps its guarded exchange if it still leads to the same handler. */
    Mono<Void> capture(ServerWebExchange exchange, WebHandler next) {
        return handlers.guarded(exchange)
                .singleOptional()
                .flatMap(guarded -> Mono.deferContextual(context -> {
                    Optional<Arrival> earlier = context.getOrEmpty(Arrival.class);
                    if (guarded.equals(earlier.map(Arrival::method))) {
                        return passOn(exchange, next);
                    }
                    return guarded.map(method -> serve(method, exchange, next))
                            .orElseGet(() -> passOn(exchange, next).contextWrite(all -> all.delete(Arrival.class)));
                }));
    }

    private Mono<Void> serve(GuardedMethod method, ServerWebExchange exchange, WebHandler next) {
        return exchanges.serve(exchange, method.policy(), guarded -> Mono.usingWhen(
                        Mono.fromSupplier(() ->
                                new ReparsedExchange(guarded.decorated(), guarded.hasKeptBody(), codecs.getObject())),
                        reparsed -> passOn(reparsed, next),
                        ReparsedExchange::cleanupMultipart)
                .contextWrite(context -> context.put(Arrival.class, new Arrival(method, guarded))));
    }

    private static Mono<Void> passOn(ServerWebExchange exchange, WebHandler next) {
        exchange.getAttributes().put(LOOKED_UP, exchange.getRequest());
        return next.handle(exchange);
    }
}
