package dev.onceguard.webflux;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.IdempotencyException;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.engine.Guard;
import dev.onceguard.http.Admission;
import dev.onceguard.http.HttpSettings;
import dev.onceguard.method.PolicyRefusals;
import dev.onceguard.run.Policy;
import java.util.Locale;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Opens a {@link GuardedExchange} for each guarded request. */
@RequiredArgsConstructor
public final class ExchangeOpener {
    private final Guard guard;
    private final Admission admission;
    private final HttpSettings settings;
    private final BufferBudget budget;
    private final PolicyRefusals refusals;
    private final RefusalWriter writer;

    public Mono<Void> serve(ServerWebExchange exchange, Policy policy, Function<GuardedExchange, Mono<Void>> work) {
        return Mono.defer(() -> new GuardedExchange(exchange, policy, guard, admission, settings, budget.open(), writer)
                .serve(work, refusal -> counted(exchange, policy, refusal)));
    }

    /** Counts a refusal, and words it for the client. */
    public IdempotencyException counted(ServerWebExchange exchange, Policy policy, IdempotencyException refusal) {
        Locale locale = requireNonNullElse(exchange.getLocaleContext().getLocale(), Locale.getDefault());
        return admission.explained(policy, refusals.of(policy, refusal, locale));
    }
}
