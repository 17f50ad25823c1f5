package dev.onceguard.webflux;

import dev.onceguard.budget.BufferBudget;
import dev.onceguard.engine.Guard;
import dev.onceguard.http.Admission;
import dev.onceguard.http.HttpSettings;
import dev.onceguard.method.PolicyRefusals;
import dev.onceguard.run.Policy;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Opens a {@link GuardedExchange} for each guarded request, and holds what they all share. */
@RequiredArgsConstructor
public final class ExchangeOpener {
    final Guard guard;
    final Admission admission;
    final HttpSettings settings;
    final BufferBudget budget;
    final PolicyRefusals refusals;
    final RefusalWriter writer;

    public Mono<Void> serve(ServerWebExchange exchange, Policy policy, Function<GuardedExchange, Mono<Void>> work) {
        return Mono.defer(() -> new GuardedExchange(this, exchange, policy).serve(work));
    }
}
