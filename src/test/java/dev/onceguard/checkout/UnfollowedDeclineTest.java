package dev.onceguard.checkout;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.webflux.ReactiveIdempotencyGuard;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** A decline in work whose steps nothing could undo: it is reactive, or has no key. */
class UnfollowedDeclineTest {
    @AutoClose
    static final App app = App.start(Shop.class, "onceguard.store=memory", "spring.main.web-application-type=reactive");

    private static final List<String> chargeKeys = new CopyOnWriteArrayList<>();

    @EnableAutoConfiguration
    @RestController
    @RequiredArgsConstructor
    static class Shop {
        private final Steps steps;
        private final ReactiveIdempotencyGuard guard;

        @Idempotent(value = "pay", required = false)
        @PostMapping("/pay")
        Mono<String> pay(@RequestParam boolean reserves) {
            return guard.blocking(() -> {
                if (reserves) {
                    steps.runWithoutResult(Step.of("reserve").withUndo((nothing, attempt) -> {}), attempt -> {});
                }
                return steps.run(
                        Step.of("charge", String.class).withDeclineFor(List.of(ReadmeApp.CardDeclined.class)),
                        attempt -> {
                            chargeKeys.add(attempt.derivedKey());
                            throw new ReadmeApp.CardDeclined();
                        });
            });
        }
    }

    @BeforeEach
    void forget() {
        chargeKeys.clear();
    }

    @Test
    void withNoEarlierEffectItIsToldAndTheNextCardHasANewDerivedKey() {
        Call call = app.post("/pay?reserves=false").newKey();

        assertThat(List.of(call.outcome(), call.outcome())).containsOnly("402");
        assertThat(chargeKeys).hasSize(2).doesNotHaveDuplicates();
    }

    @Test
    void afterAnEffectItWaitsForAPerson() {
        Call call = app.post("/pay?reserves=true").newKey();

        assertThat(List.of(call.outcome(), call.outcome())).containsOnly("409 outcome_unknown");
        assertThat(chargeKeys).hasSize(1);
    }

    @Test
    void aCallWithNoKeyIsNotCharged() {
        assertThat(app.post("/pay?reserves=false").outcome()).isEqualTo("500");
        assertThat(chargeKeys).isEmpty();
    }
}
