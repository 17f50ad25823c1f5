package dev.onceguard.gateway;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.onceguard.webflux.gateway.Passage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.stereotype.Component;
import org.springframework.web.ErrorResponseException;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** One line for each request that has a backend. It leaves out the query, which may hold a token. */
@Component
@ConditionalOnBooleanProperty("onceguard.access-log")
class AccessLog implements GlobalFilter, Ordered {
    private static final Log LOG = LogFactory.getLog(AccessLog.class);

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
        long start = System.nanoTime();
        AtomicBoolean written = new AtomicBoolean();
        Consumer<@Nullable HttpStatusCode> write = status -> {
            if (!written.getAndSet(true)) {
                LOG.info(exchange.getRequest().getMethod() + " "
                        + exchange.getRequest().getPath() + " "
                        + (status == null ? "-" : status.value()) + " "
                        + NANOSECONDS.toMillis(System.nanoTime() - start) + "ms " + Passage.describe(exchange));
            }
        };
        ServerHttpResponse response = exchange.getResponse();
        return chain.filter(exchange)
                .doOnSuccess(nothing -> write.accept(response.getStatusCode()))
                .doOnError(ErrorResponseException.class, error -> write.accept(error.getStatusCode()))
                .doFinally(signal -> write.accept(response.isCommitted() ? response.getStatusCode() : null));
    }
}
