package dev.onceguard.sweep;

import dev.onceguard.Idempotent;
import dev.onceguard.testing.R2dbc;
import dev.onceguard.testing.ReactiveServer;
import dev.onceguard.testing.StoreInterceptor;
import lombok.RequiredArgsConstructor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** The application under test, with a path for each {@link Shape}. */
@EnableAutoConfiguration
@Import({
    ReactiveServer.class,
    R2dbc.class,
    OuterFilter.class,
    Transfers.class,
    Bank.Handlers.class,
    Bank.Callers.class,
    Bystanders.class
})
class Bank {
    @Bean
    static StoreInterceptor storeMoments(ObjectProvider<OuterFilter> filter) {
        return new StoreInterceptor(new StoreMoments(() -> filter.getObject().trial));
    }

    private static ResponseEntity<String> created(String receipt) {
        return ResponseEntity.status(HttpStatus.CREATED)
                .header("Receipt", receipt.strip())
                .body(receipt);
    }

    private static Mono<Void> passAfterCommit() {
        return TransactionSynchronizationManager.forCurrentTransaction()
                .doOnNext(transaction -> transaction.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public Mono<Void> afterCommit() {
                        return Visit.pass(Moment.AFTER_COMMIT);
                    }
                }))
                .then();
    }

    /** The handler is guarded. */
    @RestController
    @RequiredArgsConstructor
    static class Handlers {
        private final Transfers transfers;

        @ModelAttribute
        Mono<Void> bind() {
            return Visit.pass(Moment.BEFORE_CLAIM);
        }

        /** It sets no status, so one that the outer filter has set could be taken for its own. */
        @Idempotent("handler")
        @PostMapping("/handler")
        Mono<String> plain(ServerWebExchange exchange) {
            return transfers
                    .unguarded(exchange)
                    .doOnNext(receipt -> exchange.getResponse().getHeaders().set("Receipt", receipt.strip()));
        }

        @Idempotent("transaction")
        @Transactional
        @PostMapping("/handler/transaction")
        Mono<ResponseEntity<String>> inTransaction(ServerWebExchange exchange) {
            return passAfterCommit().then(transfers.unguarded(exchange)).map(Bank::created);
        }
    }

    /** The handler is not guarded, and calls a bean that is. */
    @RestController
    @RequiredArgsConstructor
    static class Callers {
        private final Transfers transfers;

        @PostMapping("/bean")
        Mono<ResponseEntity<String>> plain(@RequestHeader("Idempotency-Key") String key) {
            return call(transfers.held(key));
        }

        @Transactional
        @PostMapping("/bean/transaction")
        Mono<ResponseEntity<String>> held(@RequestHeader("Idempotency-Key") String key) {
            return passAfterCommit().then(call(transfers.held(key)));
        }

        @Transactional
        @PostMapping("/bean/transaction/rerun")
        Mono<ResponseEntity<String>> rerun(@RequestHeader("Idempotency-Key") String key) {
            return passAfterCommit().then(call(transfers.rerun(key)));
        }

        private static Mono<ResponseEntity<String>> call(Mono<String> guarded) {
            return Visit.pass(Moment.BEFORE_CLAIM)
                    .then(guarded)
                    .delayUntil(receipt -> Visit.pass(Moment.AFTER_CALL))
                    .map(Bank::created);
        }
    }
}
