package dev.onceguard.webflux.gateway;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.http.StoredResponse;
import dev.onceguard.http.routes.RouteRule;
import dev.onceguard.record.Sender;
import dev.onceguard.store.Answer;
import dev.onceguard.webflux.ReactiveSenders;
import dev.onceguard.webflux.ReactiveStatusRoute;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** In a gateway, a client that asks about its key sees the status and the location only if it would get the replay. */
public final class StatusReaders extends ReactiveStatusRoute.Readers {
    private final IdempotentGatewayFilterFactory filters;
    private final GuardedProxy proxy;
    private final GatewaySenders senders;

    public StatusReaders(IdempotentGatewayFilterFactory filters, GuardedProxy proxy, ReactiveSenders senders) {
        super(senders);
        this.filters = filters;
        this.proxy = proxy;
        this.senders = new GatewaySenders(senders);
    }

    @Override
    protected Mono<List<Sender>> senders(ServerWebExchange exchange, String type, boolean keyMayCollide) {
        List<RouteRule> rules = filters.rulesOf(type);
        return rules.isEmpty()
                ? super.senders(exchange, type, keyMayCollide)
                : senders.asking(rules, exchange, keyMayCollide);
    }

    @Override
    protected Mono<Function<Answer, @Nullable StoredResponse>> of(ServerWebExchange exchange, String type) {
        List<RouteRule> rules = filters.rulesOf(type);
        if (rules.isEmpty()) {
            return super.of(exchange, type);
        }
        Cors.prepareForOwnAnswer(exchange);
        return proxy.isVerified().map(verified -> answer -> {
            IdempotencyException refusal = null;
            for (RouteRule rule : rules) {
                try {
                    return new BackendAnswers(rule, exchange.getRequest(), verified, "")
                            .toReplay(answer)
                            .head();
                } catch (IdempotencyException anothers) {
                    // A rule with other credentials may have stored it.
                    refusal = anothers;
                }
            }
            if (refusal != null && refusal.code() == RefusalCode.OUTCOME_UNKNOWN) {
                throw refusal;
            }
            return null;
        });
    }
}
