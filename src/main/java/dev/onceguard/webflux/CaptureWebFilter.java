package dev.onceguard.webflux;

import dev.onceguard.http.OutcomeHeaders;
import dev.onceguard.method.GuardedMethod;
import dev.onceguard.webflux.DefaultReactiveGuard.Answering;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.Ordered;
import org.springframework.http.codec.ServerCodecConfigurer;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.cors.reactive.CorsUtils;
import org.springframework.web.reactive.DispatcherHandler;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import org.springframework.web.server.WebHandler;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Gives a request that is on its way to a guarded handler its {@link GuardedExchange}. Any other goes on as it came. */
@RequiredArgsConstructor
public final class CaptureWebFilter implements WebFilter, Ordered {
    /** How the advisor finds the request, in the Reactor context. */
    record Arrival(GuardedMethod method, GuardedExchange exchange) {}

    /** The attribute that holds the request as it was passed on, once its handler had been looked up. */
    private static final String LOOKED_UP = CaptureWebFilter.class.getName();

    private final int order;
    private final HandlerLookup handlers;
    private final ExchangeOpener exchanges;
    private final ObjectProvider<ServerCodecConfigurer> codecs;

    @Override
    public int getOrder() {
        return order;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        return handlers.guarded(exchange)
                .singleOptional()
                .flatMap(guarded -> capture(guarded.orElse(null), exchange, chain::filter))
                .contextWrite(context -> context.put(ServerWebExchange.class, exchange)
                        .put(Answering.class, (Answering) () -> markAsPending(exchange.getResponse())));
    }

    private static void markAsPending(ServerHttpResponse response) {
        if (!response.isCommitted()) {
            OutcomeHeaders.of(response.getHeaders()).markAsPending();
        }
    }

    /** Whether the request, as it is now, is known to lead to a guarded handler. */
    @SuppressWarnings("ReferenceEquality") // A request is changed by putting another in its place.
    static boolean isCaptured(ServerWebExchange exchange, ContextView context) {
        return context.hasKey(Arrival.class) && exchange.getAttribute(LOOKED_UP) == exchange.getRequest();
    }

    private Mono<Void> capture(@Nullable GuardedMethod guarded, ServerWebExchange exchange, WebHandler next) {
        return guarded != null
                ? serve(guarded, exchange, next)
                : passOn(exchange, next).contextWrite(context -> context.delete(Arrival.class));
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

    /**
     * Sends a request past the guard's filter once more if it now leads to another handler, as after a forward, or when a later
     * filter strips a prefix from its path. It is a handler mapping because only those see a request after the last filter. It serves nothing of its own.
     */
    @RequiredArgsConstructor
    public static final class RecaptureMapping implements HandlerMapping, Ordered {
        private final CaptureWebFilter filter;
        private final ObjectProvider<DispatcherHandler> dispatcher;

        @Override
        public int getOrder() {
            return HIGHEST_PRECEDENCE;
        }

        @Override
        @SuppressWarnings(
                "ReferenceEquality") // It only spares a lookup: a request is changed by putting another in its place.
        public Mono<Object> getHandler(ServerWebExchange exchange) {
            Object lookedUp = exchange.getAttribute(LOOKED_UP);
            if (lookedUp == null
                    || lookedUp == exchange.getRequest()
                    || CorsUtils.isPreFlightRequest(exchange.getRequest())) {
                return Mono.empty();
            }
            return Mono.deferContextual(context -> filter.handlers
                    .guarded(exchange)
                    .singleOptional()
                    .filter(guarded -> !guarded.equals(
                            context.<Arrival>getOrEmpty(Arrival.class).map(Arrival::method)))
                    .<WebHandler>map(guarded ->
                            changed -> filter.capture(guarded.orElse(null), changed, dispatcher.getObject())));
        }
    }
}
