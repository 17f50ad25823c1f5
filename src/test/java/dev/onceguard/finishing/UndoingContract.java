package dev.onceguard.finishing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import dev.onceguard.steps.StoredOperation;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;

/** What undoing does on every store. */
abstract class UndoingContract extends ShopContract {
    @ParameterizedTest
    @ValueSource(strings = {"undo", "checkout"})
    void aDeclineUndoesNewestFirstAndTheNextCardHasNewKeys(String type) {
        double before = stored(type).counted("undone");
        shop.next("save", "decline");

        assertThat(pay(type).outcome()).isEqualTo("402");
        assertThat(shop.calls).containsExactly("reserve", "charge", "save", "undo charge", "undo reserve");
        assertThat(List.of(shop.standing(), stored(type).listed())).containsOnly(List.of());
        assertThat(told(ask("GET", type))).isEqualTo("200 undone");
        assertThat(stored(type).counted("undone")).isEqualTo(before + 1);

        assertThat(pay(type, "another").outcome()).isEqualTo("201");
        assertThat(shop.standing()).isEqualTo(ALL_FOUR);
        assertThat(shop.keys).doesNotHaveDuplicates();
    }

    @Test
    void theRoundOutlastsTheRetentionAndAFailureThatFreesTheKey() {
        shop.next("reserve", "decline", "busy");
        assertThat(List.of(pay("undo").outcome(), pay("undo").outcome())).containsExactly("402", "500");
        stored("undo").age(Duration.ofDays(20));

        assertThat(pay("undo").outcome()).isEqualTo("201");

        assertThat(shop.keys.get(2)).isEqualTo(shop.keys.get(1)).isNotEqualTo(shop.keys.get(0));
    }

    @Test
    void aPlainFailureUndoesNothing() {
        shop.next("save", "busy");

        assertThat(pay("undo").outcome()).isEqualTo("500");

        assertThat(shop.standing()).containsExactly("charge", "reserve");
        assertThat(told(ask("DELETE", "undo"))).isEqualTo("409 unfinished");
    }

    @Test
    void nothingIsUndonePastAStepThatHasNoUndo() {
        shop.next("ship", "decline");

        assertThat(pay("undo").outcome()).isEqualTo("402");

        assertThat(shop.standing()).containsExactly("charge", "reserve", "save");
        assertThat(stored("undo").listed()).containsExactly("unfinished unfinished");
    }

    @Test
    void anUndoThatFailsIsTriedAgainWithItsKeyAndNoStepRunsMeanwhile(CapturedOutput log) {
        shop.next("save", "decline").next("undo reserve", "busy", "timeout");

        assertThat(List.of(
                        pay("undo").outcome(),
                        pay("undo").outcome(),
                        pay("undo", "another").outcome()))
                .containsExactly(IN_PROGRESS, IN_PROGRESS, "422 key_reused");
        assertThat(stored("undo").listed()).containsExactly("unfinished undoing");
        assertThat(stored("undo").steps()).containsExactly("reserve done", "charge undone", "save failed");
        assertThat(log.getAll()).contains("Shop$Declined", "Shop$Busy").doesNotContain(shop.job.id);
        assertThat(pay("undo").outcome()).isEqualTo(IN_PROGRESS);

        assertThat(shop.calls)
                .containsExactly(
                        "reserve", "charge", "save", "undo charge", "undo reserve", "undo reserve", "undo reserve");
        assertThat(shop.keys.subList(4, 7)).containsOnly(shop.keys.get(4));
        assertThat(told(ask("GET", "undo"))).isEqualTo("200 undone");
    }

    @Test
    void anErrorThatIsKeptIsKeptOnlyOnceAllIsUndone() {
        shop.next("charge", "decline");
        assertThat(List.of(
                        pay("kept").outcome(),
                        pay("kept").outcome(),
                        pay("kept", "another").outcome()))
                .containsExactly("402", "402 replay", "422 key_reused");
        assertThat(ask("GET", "kept").send().text()).isEqualTo("{\"state\":\"undone\",\"status\":402}");
        stored("kept").age(Duration.ofDays(1));

        shop.next("charge", "decline").next("undo reserve", "busy");
        assertThat(pay("kept", "another").outcome()).isEqualTo(IN_PROGRESS);
        assertThat(stored("kept").state()).isEqualTo("undoing");
    }

    @Test
    void aStepWhoseFailureWasCaughtDoesNotRunOnALaterTry() {
        shop.next("voucher", "busy").next("save", "busy");

        assertThat(List.of(
                        pay("undo", "voucher").outcome(), pay("undo", "voucher").outcome()))
                .containsExactly("500", "201");

        assertThat(shop.calls)
                .containsExactly(
                        "reserve",
                        "voucher",
                        "caught Busy",
                        "charge",
                        "save",
                        "caught StepFailedException",
                        "save",
                        "ship");
    }

    @Test
    void workThatCatchesBeingStoppedCanStillRunNoStep() {
        shop.next("charge", "decline").next("undo voucher", "busy");
        pay("undo", "voucher").send();
        shop.calls.clear();

        assertThat(pay("undo", "voucher").outcome()).isEqualTo(IN_PROGRESS);

        assertThat(shop.calls).containsExactly("caught IdempotencyException", "undo voucher", "undo reserve");
    }

    @Test
    void anEntryThatTheWorkNoLongerReachesWaitsForAPerson() {
        shop.next("start", "ok", "fail", "sold out").next("charge", "decline").next("undo reserve", "busy");
        pay("checkout").send();

        background("checkout");
        assertThat(stored("checkout").state())
                .as("a failure on the way may pass")
                .isEqualTo("undoing");
        background("checkout");

        assertThat(stored("checkout").listed()).containsExactly("unfinished stuck");
        assertThat(stored("checkout").post(stored("checkout").shown(), "close")).isEqualTo("200");
        assertThat(told(pay("checkout"))).isEqualTo("409 cancelled");
    }

    @ParameterizedTest
    @CsvSource({"timeout, 1", "lose, 0"})
    void aStepInDoubtIsLookedUpBeforeItIsUndoneAndSilenceCountsOnlyAfterTheLease(String call, int refunds) {
        shop.next("charge", call);
        pay("checkout").send();
        assertThat(told(ask("DELETE", "checkout"))).isEqualTo("202 undoing");

        after(Duration.ofSeconds(20), stored("checkout"));
        assertThat(shop.standing()).hasSize(1 - refunds);
        background("checkout");

        assertThat(Collections.frequency(shop.calls, "undo charge")).isEqualTo(refunds);
        assertThat(shop.standing()).isEmpty();
        assertThat(told(ask("GET", "checkout"))).isEqualTo("200 cancelled");
    }

    @Test
    void aStepInDoubtWithNeitherALookupNorAKeyWaitsForAPersonAndThenGoesOn() {
        shop.next("voucher", "timeout").next("charge", "busy");
        pay("checkout", "voucher").send();
        ask("DELETE", "checkout").send();
        background("checkout");
        StoredOperation stored = stored("checkout");
        assertThat(stored.listed()).containsExactly("inDoubt voucher in_doubt", "unfinished stuck");

        supply(stored.listedIn("inDoubt").get(0), shop.keys.get(1));
        background("checkout");

        assertThat(shop.standing()).isEmpty();
        assertThat(stored.state()).isEqualTo("cancelled");
    }

    @Test
    void plainCodeIsUndoneToo() {
        Operation operation = Operation.of("plain", shop.job.id).withUndoFor(List.of(Shop.Declined.class));
        shop.next("save", "decline");

        assertThatThrownBy(() -> app.bean(IdempotencyGuard.class)
                        .run(operation, String.class, attempt -> app.bean(ShopApp.Till.class)
                                .checkout(new ShopApp.Cart(shop.job.id, ""))
                                .getBody()))
                .isInstanceOf(Shop.Declined.class);

        assertThat(shop.standing()).isEmpty();
    }
}
