package dev.onceguard.webflux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.ReactiveServer;
import dev.onceguard.testing.Reply;
import java.util.Map;
import java.util.UUID;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** The Java examples of docs/webflux.md. */
class WebFluxGuideTest {
    @AutoClose
    static final App app = App.start(Bookings.class, ReactiveServer.properties("netty", "onceguard.store=memory"));

    record Booking(String seat) {}

    record Charge(UUID id, String key) {}

    record Ticket(UUID id, String seat) {}

    record Cancellation(String id, String seat) {}

    record Refund(UUID id) {}

    static class Venue {
        Mono<Ticket> reserve(String seat) {
            return Mono.fromSupplier(() -> new Ticket(UUID.randomUUID(), seat));
        }

        Charge charge(String key) {
            return new Charge(UUID.randomUUID(), key);
        }

        Mono<Refund> refund() {
            return Mono.fromSupplier(() -> new Refund(UUID.randomUUID()));
        }
    }

    @EnableAutoConfiguration
    @Import({ReactiveServer.class, Venue.class})
    @RestController
    @RequiredArgsConstructor
    static class Bookings {
        private final ReactiveIdempotencyGuard guard;
        private final Steps steps;
        private final Venue venue;

        @Idempotent("book")
        @PostMapping("/bookings")
        Mono<Ticket> book(@RequestBody Booking booking) {
            return venue.reserve(booking.seat());
        }

        @Idempotent("buy")
        @PostMapping("/purchases")
        Mono<Ticket> buy(@RequestBody Booking booking) {
            return guard.blocking(() ->
                            steps.run(Step.of("charge", Charge.class), attempt -> venue.charge(attempt.derivedKey())))
                    .then(venue.reserve(booking.seat()));
        }

        @Idempotent(value = "refund", key = "#event.id", fingerprint = "#event")
        Mono<Refund> refund(Cancellation event) {
            return venue.refund();
        }

        @Bean
        static ReactiveCallerResolver callers() {
            return () -> Mono.deferContextual(context -> Mono.justOrEmpty(context.get(ServerWebExchange.class)
                    .getRequest()
                    .getHeaders()
                    .getFirst("X-Account")));
        }

        @Bean
        static ReactiveRefusalRenderer refusals() {
            return (refusal, problem, exchange) -> ResponseEntity.status(problem.getStatus())
                    .body(Map.of("error", refusal.code().code()));
        }
    }

    private static Call post(String path) {
        return app.post(path).json("{\"seat\":\"A1\"}");
    }

    @Test
    void theResolverKeepsCallersApart() {
        Call call = post("/bookings").newKey();
        assertThat(call.header("X-Account", "ann").outcome()).isEqualTo("200");
        assertThat(call.header("X-Account", "bob").outcome()).isEqualTo("200");
        assertThat(call.header("X-Account", "ann").outcome()).isEqualTo("200 replay");
    }

    @Test
    void theRendererAnswersRefusals() {
        Reply refused = post("/bookings").send();
        assertThat(refused.status()).isEqualTo(400);
        assertThat(refused.text()).isEqualTo("{\"error\":\"key_missing\"}");
    }

    @Test
    void aHandlerRunsAStep() {
        Call call = post("/purchases").newKey();
        assertThat(call.send().text()).contains("A1").isEqualTo(call.send().text());
    }

    @Test
    void aBeanMethodIsReplayed() {
        Mono<Refund> refund = app.bean(Bookings.class).refund(new Cancellation("event-1", "A1"));
        assertThat(refund.block()).isNotNull().isEqualTo(refund.block());
    }
}
