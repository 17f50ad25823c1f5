package dev.onceguard.sweep;

import java.util.concurrent.TimeoutException;
import org.reactivestreams.Publisher;
import org.springframework.core.Ordered;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** An application's outermost filter. It marks each response with its request's sender, and has a timeout. */
final class OuterFilter implements WebFilter, Ordered {
    volatile Trial trial;

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        Visit visit = new Visit(trial, exchange.getRequest().getHeaders().getFirst("Sender"));
        exchange.getResponse().getHeaders().set("Answer-To", visit.sender());
        return (visit.sender().equals(Visit.FIRST) ? first(visit.trial(), exchange, chain) : chain.filter(exchange))
                .contextWrite(context -> context.put(Visit.class, visit));
    }

    private static Mono<Void> first(Trial trial, ServerWebExchange exchange, WebFilterChain chain) {
        ServerHttpResponse response = exchange.getResponse();
        // The server may drop this connection after the answer, so the client must not use it again.
        response.getHeaders().setConnection("close");
        ServerHttpResponse held = new ServerHttpResponseDecorator(response) {
            @Override
            public Mono<Void> writeWith(Publisher<? extends DataBuffer> body) {
                return trial.pass(Moment.RESPONSE).then(Mono.defer(() -> response.writeWith(body)));
            }
        };
        return trial.pass(Moment.ARRIVAL)
                .then(Mono.defer(
                        () -> chain.filter(exchange.mutate().response(held).build())))
                .timeout(Mono.fromFuture(trial.timeout, true))
                .onErrorResume(TimeoutException.class, timeout -> {
                    if (response.isCommitted()) {
                        return Mono.error(timeout);
                    }
                    response.setStatusCode(HttpStatus.GATEWAY_TIMEOUT);
                    response.getHeaders().set("Timed-Out", "true");
                    response.getHeaders().setContentLength(0);
                    return response.setComplete();
                })
                .doFinally(signal -> trial.ended.complete(true));
    }
}
