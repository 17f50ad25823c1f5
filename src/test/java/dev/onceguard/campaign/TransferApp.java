package dev.onceguard.campaign;

import dev.onceguard.Idempotent;
import dev.onceguard.testing.R2dbc;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Mono;

/** An instance of the WebFlux stage. Each run of its work writes a debit and a credit, which name that run. */
@EnableAutoConfiguration(exclude = DataSourceAutoConfiguration.class)
@Import({R2dbc.class, TransferApp.Ledger.class, TransferApp.Handlers.class})
public class TransferApp {
    static final String TABLE = "CREATE TABLE entries (job TEXT, run TEXT, side TEXT)";

    /** Half of the keys go to each handler. */
    static String pathOf(String job) {
        return job.charAt(job.length() - 1) % 2 == 0 ? "/guarded" : "/calling";
    }

    @Bean
    NettyReactiveWebServerFactory netty() {
        return new NettyReactiveWebServerFactory();
    }

    /** Outside the guard, it gives up on a request after the milliseconds in its Timeout header. */
    @Bean
    @Order(Ordered.HIGHEST_PRECEDENCE)
    WebFilter timeouts() {
        return (exchange, chain) -> {
            String millis = exchange.getRequest().getHeaders().getFirst("Timeout");
            return millis == null
                    ? chain.filter(exchange)
                    : chain.filter(exchange)
                            .timeout(
                                    Duration.ofMillis(Long.parseLong(millis)),
                                    Mono.error(() -> new ResponseStatusException(HttpStatus.GATEWAY_TIMEOUT)));
        };
    }

    @RestController
    @RequiredArgsConstructor
    public static class Handlers {
        private final Ledger ledger;

        @Idempotent("work")
        @Transactional
        @PostMapping("/guarded")
        @ResponseStatus(HttpStatus.CREATED)
        public Mono<String> guarded(@RequestHeader("User") String user, @RequestHeader("Idempotency-Key") String key) {
            return ledger.transfer(user + "/" + key).flatMap(Handlers::sometimesFail);
        }

        /** The transaction is this handler's, and the guard is inside it. */
        @Transactional
        @PostMapping("/calling")
        @ResponseStatus(HttpStatus.CREATED)
        public Mono<String> calling(@RequestHeader("User") String user, @RequestHeader("Idempotency-Key") String key) {
            return ledger.transferOnce(user + "/" + key).flatMap(Handlers::sometimesFail);
        }

        private static Mono<String> sometimesFail(String run) {
            return ThreadLocalRandom.current().nextInt(20) == 0
                    ? Mono.error(new IllegalStateException("the campaign's"))
                    : Mono.just(run);
        }
    }

    @RequiredArgsConstructor
    public static class Ledger {
        private final DatabaseClient sql;

        @Idempotent(value = "transfer", key = "#job")
        public Mono<String> transferOnce(String job) {
            return transfer(job);
        }

        public Mono<String> transfer(String job) {
            String run = job + "/" + UUID.randomUUID();
            return enter(job, run, "debit")
                    .then(Mono.delay(
                            Duration.ofMillis(ThreadLocalRandom.current().nextInt(60))))
                    .then(enter(job, run, "credit"))
                    .thenReturn(run);
        }

        private Mono<Void> enter(String job, String run, String side) {
            return sql.sql("INSERT INTO entries VALUES ($1, $2, $3)")
                    .bind(0, job)
                    .bind(1, run)
                    .bind(2, side)
                    .then();
        }
    }
}
