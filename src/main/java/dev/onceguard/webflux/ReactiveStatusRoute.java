package dev.onceguard.webflux;

import dev.onceguard.http.PortableHeaders;
import dev.onceguard.http.StatusRoute;
import dev.onceguard.http.StoredResponse;
import dev.onceguard.record.Sender;
import dev.onceguard.store.Answer;
import java.util.List;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.http.CacheControl;
import org.springframework.http.HttpMethod;
import org.springframework.web.reactive.function.server.HandlerFunction;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Serves {@code onceguard.status-path} under WebFlux, and in a gateway. */
public final class ReactiveStatusRoute {
    /** Says who asks, and how much of a stored answer they may see. By default that is as for the application's own handlers. */
    @RequiredArgsConstructor
    public static class Readers {
        private final ReactiveSenders senders;

        protected Mono<List<Sender>> senders(ServerWebExchange exchange, String type, boolean keyMayCollide) {
            return senders.ofRequest(exchange, keyMayCollide).map(List::of);
        }

        protected Mono<Function<Answer, @Nullable StoredResponse>> of(ServerWebExchange exchange, String type) {
            return Mono.just(StoredResponse::headOf);
        }
    }

    private ReactiveStatusRoute() {}

    public static RouterFunction<ServerResponse> at(
            String path, StatusRoute route, ReactiveCallerResolver callers, Readers readers) {
        HandlerFunction<ServerResponse> handler = request -> {
            String type = request.pathVariable("type");
            ServerWebExchange exchange = request.exchange();
            return Mono.zip(
                            callers.currentCaller().defaultIfEmpty(""),
                            readers.of(exchange, type),
                            Mono.deferContextual(Mono::just))
                    .flatMap(known -> Mono.fromFuture(
                            route.answer(
                                    request.method().equals(HttpMethod.DELETE),
                                    type,
                                    name -> PortableHeaders.values(
                                            exchange.getRequest().getHeaders(), name),
                                    known.getT1(),
                                    mayCollide -> readers.senders(exchange, type, mayCollide)
                                            .contextWrite(known.getT3())
                                            .toFuture(),
                                    known.getT2()),
                            true))
                    .flatMap(reply -> ServerResponse.status(reply.status())
                            .cacheControl(CacheControl.noStore())
                            .contentType(reply.type())
                            .bodyValue(reply.json()))
                    .contextWrite(context -> context.put(ServerWebExchange.class, exchange));
        };
        return RouterFunctions.route()
                .GET(path + "/{type}", handler)
                .DELETE(path + "/{type}", handler)
                .build();
    }
}
