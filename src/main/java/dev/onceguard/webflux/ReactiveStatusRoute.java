package dev.onceguard.webflux;

import dev.onceguard.http.PortableHeaders;
import dev.onceguard.http.StatusRoute;
import dev.onceguard.http.StoredResponse;
import dev.onceguard.store.Answer;
import java.util.function.Function;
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
    /** Says how much of a stored answer one request may see. */
    public interface Readers {
        Mono<Function<Answer, @Nullable StoredResponse>> of(ServerWebExchange exchange, String type);
    }

    /** For an application's own handlers, whose callers it has checked itself. */
    public static final Readers WHOLE_HEADS = (exchange, type) -> Mono.just(StoredResponse::headOf);

    private ReactiveStatusRoute() {}

    public static RouterFunction<ServerResponse> at(
            String path, StatusRoute route, ReactiveCallerResolver callers, Readers readers) {
        HandlerFunction<ServerResponse> handler = request -> {
            String type = request.pathVariable("type");
            ServerWebExchange exchange = request.exchange();
            return Mono.zip(callers.currentCaller().defaultIfEmpty(""), readers.of(exchange, type))
                    .flatMap(known -> Mono.fromFuture(
                            route.answer(
                                    request.method().equals(HttpMethod.DELETE),
                                    type,
                                    name -> PortableHeaders.values(
                                            exchange.getRequest().getHeaders(), name),
                                    known.getT1(),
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
