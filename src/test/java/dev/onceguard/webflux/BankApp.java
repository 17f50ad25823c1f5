package dev.onceguard.webflux;

import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.R2dbc;
import dev.onceguard.testing.ReactiveServer;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.Order;
import org.springframework.http.ResponseEntity;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.ReactiveTransactionManager;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A WebFlux application whose work writes entries through R2DBC. Two entries of one name are refused at the commit. */
@EnableAutoConfiguration
@Import({ReactiveServer.class, R2dbc.class, BankApp.Transfers.class, BankApp.Books.class})
@RestController
@RequiredArgsConstructor
class BankApp {
    static final String TABLE =
            "create table entries (job text, name text, run int, unique (job, name, run) deferrable initially deferred)";

    private final Transfers transfers;
    private final Books books;

    /** Guarded methods. Each debits, waits for the Mono that it is given, and credits. */
    @RequiredArgsConstructor
    static class Transfers {
        private final DatabaseClient sql;

        @Idempotent(value = "transfer", key = "#job")
        Mono<Integer> plain(String job, Mono<?> between) {
            int run = Job.named(job).run("");
            return write(sql, job, "debit", run)
                    .then(between)
                    .then(write(sql, job, "credit", run))
                    .thenReturn(run);
        }

        @Idempotent(value = "transfer", key = "#job", onCrash = OnCrash.RERUN)
        Mono<Integer> rerunning(String job, Mono<?> between) {
            return plain(job, between);
        }

        @Idempotent(value = "transfer", key = "#job")
        @Transactional
        Mono<Integer> after(String job, Mono<?> last) {
            return plain(job, Mono.empty()).delayUntil(run -> last);
        }

        @Idempotent(value = "transfer", key = "#job", waitFor = "20s")
        Mono<Integer> patient(String job, Mono<?> between) {
            return plain(job, between);
        }

        @Idempotent(value = "transfer", key = "#job")
        @Transactional
        Mono<Integer> joining(String job, Mono<?> between) {
            return plain(job, between);
        }
    }

    /** A service that is not guarded, with a transaction of its own. */
    @RequiredArgsConstructor
    static class Books {
        private final DatabaseClient sql;

        @Transactional
        Mono<Void> book(String job, int copies) {
            return Flux.range(0, copies)
                    .concatMap(copy -> write(sql, job, "booked", Job.named(job).runs()))
                    .then();
        }
    }

    private static Mono<Void> write(DatabaseClient sql, String job, String name, int run) {
        return sql.sql("insert into entries values ($1, $2, $3)")
                .bind(0, job)
                .bind(1, name)
                .bind(2, run)
                .then();
    }

    @Bean
    static TransactionalOperator operator(ReactiveTransactionManager manager) {
        return TransactionalOperator.create(manager);
    }

    /** A filter outside the guard that opens a transaction for the whole request, if that asks for one. */
    @Bean
    @Order(0)
    static WebFilter transactionPerRequest(TransactionalOperator operator) {
        return (exchange, chain) -> exchange.getRequest().getHeaders().containsHeader("Transaction")
                ? operator.transactional(chain.filter(exchange))
                : chain.filter(exchange);
    }

    @Transactional
    @PostMapping("/caller")
    Mono<Integer> caller(
            @RequestHeader("Job") String job, @RequestHeader(name = "Script", defaultValue = "") String script) {
        return transfers
                .plain(job, script.equals("hang") ? hang(job) : Mono.empty())
                .delayUntil(run -> script.equals("fail") ? Mono.error(new IllegalStateException()) : Mono.empty());
    }

    @Idempotent("handler")
    @PostMapping("/handler")
    Mono<Void> handler(
            @RequestHeader("Job") String job, @RequestHeader(name = "Script", defaultValue = "") String script) {
        Job.named(job).run("");
        return books.book(job, script.contains("twice") ? 2 : 1)
                .then(script.equals("hang") ? hang(job) : Mono.<Void>empty())
                .then(script.equals("fail") ? Mono.error(new IllegalStateException()) : Mono.<Void>empty())
                .onErrorMap(any -> script.contains("catch"), any -> new IllegalStateException("caught"));
    }

    @Idempotent("handler")
    @Transactional
    @PostMapping("/late-body")
    Mono<ResponseEntity<?>> lateBody(@RequestHeader("Job") String job) {
        return books.book(job, 1).thenReturn(ResponseEntity.ok(Mono.error(new IllegalStateException())));
    }

    /** Counts a run of the job "hanging", and never signals. */
    static Mono<Void> hang(String job) {
        return Mono.fromRunnable(() -> Job.named(job + " hanging").run("")).then(Mono.never());
    }
}
