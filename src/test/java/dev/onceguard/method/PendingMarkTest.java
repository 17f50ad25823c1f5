package dev.onceguard.method;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Idempotent;
import dev.onceguard.testing.App;
import dev.onceguard.testing.ReactiveServer;
import dev.onceguard.testing.Reply;
import dev.onceguard.webflux.ReactiveIdempotencyGuard;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** An unguarded handler calls a bean method that waits for a confirmation. */
class PendingMarkTest {
    @ResponseStatus(HttpStatus.PAYMENT_REQUIRED)
    static final class NeedsConfirmation extends RuntimeException {}

    @ResponseStatus(HttpStatus.PAYMENT_REQUIRED)
    static final class Declined extends RuntimeException {}

    static class Payments {
        @Idempotent(value = "pay", key = "#card", finishWithin = "1h", pendingFor = NeedsConfirmation.class)
        public String pay(String card) {
            throw card.equals("careful") ? new NeedsConfirmation() : new Declined();
        }
    }

    @EnableAutoConfiguration
    @Import(Payments.class)
    @RestController
    @RequiredArgsConstructor
    static class Blocking {
        private final Payments payments;

        @PostMapping("/pay/{card}")
        String pay(@PathVariable String card) {
            return payments.pay(card);
        }
    }

    @EnableAutoConfiguration
    @Import({Payments.class, ReactiveServer.class})
    @RestController
    @RequiredArgsConstructor
    static class Reactive {
        private final Payments payments;
        private final ReactiveIdempotencyGuard guard;

        @PostMapping("/pay/{card}")
        Mono<String> pay(@PathVariable String card) {
            return guard.blocking(() -> payments.pay(card));
        }
    }

    @Test
    void underSpringMvc() {
        assertOnlyTheWaitIsMarked(App.start(Blocking.class, "onceguard.store=memory"));
    }

    @Test
    void underWebFlux() {
        assertOnlyTheWaitIsMarked(
                App.start(Reactive.class, ReactiveServer.properties("netty", "onceguard.store=memory")));
    }

    private static void assertOnlyTheWaitIsMarked(App app) {
        try (app) {
            Reply waiting = app.post("/pay/careful").send();
            Reply declined = app.post("/pay/empty").send();

            assertThat(waiting.status()).isEqualTo(declined.status()).isEqualTo(402);
            assertThat(waiting.header("Idempotent-Pending")).isEqualTo("true");
            assertThat(declined.header("Idempotent-Pending")).isNull();
        }
    }
}
