package dev.onceguard.webflux.gateway;

import dev.onceguard.IdempotencyException;
import dev.onceguard.http.StoredResponse;
import dev.onceguard.http.routes.RouteRule;
import dev.onceguard.store.Answer;
import dev.onceguard.webflux.ReactiveStatusRoute;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** In a gateway, a client that asks about its key sees the status and the location only if it would get the replay. */
@RequiredArgsConstructor
public final class StatusReaders implements ReactiveStatusRoute.Readers {
    private final IdempotentGatewayFilterFactory filters;
    private final GuardedProxy proxy;

    @Override
    public Mono<Function<Answer, @Nullable StoredResponse>> of(ServerWebExchange exchange, String type) {
        RouteRule rule = filters.ruleOf(type);
        if (rule == null) {
            return ReactiveStatusRoute.WHOLE_HEADS.of(exchange, type);
        }
        Cors.prepareForOwnAnswer(exchange);
        return proxy.isVerified().map(verified -> answer -> {
            try {
                return new BackendAnswers(rule, exchange.getRequest(), verified)
                        .toReplay(answer)
                        .head();
            } catch (IdempotencyException anothers) {
                return null;
            }
        });
    }
}
