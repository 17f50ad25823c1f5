package dev.onceguard.sweep;

import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.budget.BufferBudget;
import lombok.RequiredArgsConstructor;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** The work: it debits, waits, reads a header of its request, and credits. */
@RequiredArgsConstructor
class Transfers {
    /** Makes a body or an answer large enough to count in the buffer's budget. */
    static final String PADDING = " ".repeat(BufferBudget.SMALL + 1);

    private final DatabaseClient sql;

    @Idempotent(value = "held", key = "#key")
    public Mono<String> held(String key) {
        return Mono.deferContextual(context -> unguarded(context.get(ServerWebExchange.class)));
    }

    @Idempotent(value = "rerun", key = "#key", onCrash = OnCrash.RERUN)
    public Mono<String> rerun(String key) {
        return Mono.deferContextual(context -> unguarded(context.get(ServerWebExchange.class)));
    }

    /** Answers with the credit's id and the sender that it read. */
    public Mono<String> unguarded(ServerWebExchange exchange) {
        return Visit.current(visit -> {
            visit.trial().starts.add(visit.sender());
            return visit.trial()
                    .track(Visit.pass(Moment.BEFORE_DEBIT)
                            .then(book(visit, "debit"))
                            .then(Visit.pass(Moment.BEFORE_CREDIT))
                            .then(book(visit, "credit"))
                            .delayUntil(id -> Visit.pass(Moment.AFTER_CREDIT))
                            .map(id -> id + " "
                                    + exchange.getRequest().getHeaders().getFirst("Sender") + PADDING));
        });
    }

    private Mono<Long> book(Visit visit, String side) {
        return sql.sql("INSERT INTO entry (key, side, sender) VALUES ($1, $2, $3) RETURNING id")
                .bind(0, visit.trial().key)
                .bind(1, side)
                .bind(2, visit.sender())
                .mapValue(Long.class)
                .one();
    }
}
