package dev.onceguard.checkout;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.IdempotencyException;
import dev.onceguard.Idempotent;
import dev.onceguard.RefusalCode;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.webflux.ReactiveIdempotencyGuard;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** A decline in work whose steps nothing could undo: it is reactive, or has no key. */
@Tag("full")
class UnfollowedDeclineTest {
    @AutoClose
    static final App app = App.start(Shop.class, "onceguard.store=memory", "spring.main.web-application-type=reactive");

    private static final List<String> chargeKeys = new CopyOnWriteArrayList<>();

    @EnableAutoConfiguration
    @Import(Payments.class)
    @RestController
    @RequiredArgsConstructor
    static class Shop {
        private final Steps steps;
        private final ReactiveIdempotencyGuard guard;

        @Idempotent(value = "pay", required = false)
        @PostMapping("/pay")
        Mono<String> pay(@RequestParam boolean reserves) {
            return guard.blocking(() -> work(steps, reserves));
        }
    }

    @RequiredArgsConstructor
    static class Payments {
        private final Steps steps;
        private final ReactiveIdempotencyGuard guard;

        @Idempotent(value = "mono", key = "#id")
        Mono<String> mono(String id) {
            return guard.blocking(() -> work(steps, true));
        }

        /** Its steps are on the calling thread, and its future ends later. */
        @Idempotent(value = "future", key = "#id")
        CompletableFuture<String> future(String id, CompletableFuture<?> later) {
            try {
                return completedFuture(work(steps, true));
            } catch (ReadmeApp.CardDeclined declined) {
                return later.thenCompose(now -> failedFuture(declined));
            }
        }
    }

    private static String work(Steps steps, boolean reserves) {
        if (reserves) {
            steps.runWithoutResult(Step.of("reserve").withUndo((nothing, attempt) -> {}), attempt -> {});
        }
        return steps.run(
                Step.of("charge", String.class).withDeclineFor(List.of(ReadmeApp.CardDeclined.class)), attempt -> {
                    chargeKeys.add(attempt.derivedKey());
                    throw new ReadmeApp.CardDeclined();
                });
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
    void aBeanMethodIsNotToldOfADeclineOverAnEffectEither() {
        Payments payments = app.bean(Payments.class);
        CompletableFuture<Boolean> later = new CompletableFuture<>();
        List<CompletableFuture<String>> results = List.of(payments.mono("1").toFuture(), payments.future("1", later));
        later.complete(true);

        assertThat(results).allSatisfy(result -> assertThatThrownBy(result::join)
                .cause()
                .isInstanceOfSatisfying(IdempotencyException.class, refusal -> assertThat(refusal.code())
                        .isEqualTo(RefusalCode.OUTCOME_UNKNOWN)));
    }

    @Test
    void aCallWithNoKeyIsNotCharged() {
        assertThat(app.post("/pay?reserves=false").outcome()).isEqualTo("500");
        assertThat(chargeKeys).isEmpty();
    }
}
