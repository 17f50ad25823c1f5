package dev.onceguard.observe;

import dev.onceguard.engine.Engine;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.observe.OperatorPage.Visit;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The operator's endpoint under WebFlux. The guard's filter has put the request into the context. */
public final class ReactiveEndpoint extends OperatorEndpoint {
    public ReactiveEndpoint(Engine engine, JsonValues json, ResponseFormat responses, boolean writable) {
        super(engine, json, responses, writable);
    }

    @ReadOperation(produces = "text/html")
    public Mono<WebEndpointResponse<Object>> page() {
        return Mono.deferContextual(context -> {
            ServerWebExchange exchange = context.get(ServerWebExchange.class);
            ServerHttpRequest request = exchange.getRequest();
            return exchange.<Mono<Object>>getAttributeOrDefault(
                            "org.springframework.security.web.server.csrf.CsrfToken", Mono.empty())
                    .singleOptional()
                    .publishOn(Schedulers.boundedElastic())
                    .map(csrf -> read(new Visit(
                            String.valueOf(request.getHeaders().getFirst("Accept")),
                            request.getPath().value(),
                            request.getQueryParams()::getFirst,
                            csrf.orElse(null))));
        });
    }
}
