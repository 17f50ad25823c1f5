package dev.onceguard.finishing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.IdempotencyException;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.OnCrash;
import dev.onceguard.Operation;
import dev.onceguard.Operations;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.TokenGenerator;
import dev.onceguard.steps.StoredOperation;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Together;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;

/** What finishing with no client does on every store. */
abstract class FinishingContract extends UndoingContract {
    @Test
    void aCheckoutIsFinishedWithItsFirstArgumentsAndItsRetryGetsAReceipt(CapturedOutput log) {
        double before = stored("checkout").counted("finished");
        StoredOperation stored =
                new StoredOperation(app, "checkout", shop.job.id, RecordId.ofKey("checkout", "ann", shop.job.id));
        Call call = pay("checkout").header("User", "ann");
        shop.next("save", "busy", "busy");
        assertThat(List.of(
                        call.header("Note", "first").outcome(),
                        call.header("Note", "second").outcome()))
                .containsOnly(IN_PROGRESS);
        assertThat(log.getAll()).contains("Shop$Busy");

        after(Duration.ofSeconds(1), stored);

        assertThat(shop.standing()).isEqualTo(ALL_FOUR);
        assertThat(shop.tries).containsOnly("first ann true").hasSize(3);
        assertThat(stored.record().plan()).as("its arguments are erased").isNull();
        assertThat(told(ask("DELETE", "checkout").header("User", "ann"))).isEqualTo("409 done");
        assertThat(stored("checkout").counted("finished")).isEqualTo(before + 1);
        Reply receipt = call.send();
        assertThat(List.of(receipt.outcome(), call.outcome(), call.send().text()))
                .containsExactly("201", "201 replay", receipt.text());
        assertThat(shop.calls).containsExactly("reserve", "charge", "save", "save", "save", "ship");
        assertThat(stored.isFinal()).isTrue();
    }

    @Test
    void aLateReceiptDoesNotBeginTheRetentionAnew() {
        shop.next("save", "busy");
        pay("checkout").send();
        background("checkout");
        stored("checkout").age(Duration.ofHours(23));

        assertThat(pay("checkout").outcome()).isEqualTo("201");

        assertThat(stored("checkout").isFinal()).isTrue();
        assertThat(Duration.ofMillis(stored("checkout").slot().life()))
                .isBetween(Duration.ofMinutes(50), Duration.ofMinutes(61));
    }

    @Test
    void aReceiptThatCannotBeMadeIsADuplicateAndUndoesNothing() {
        shop.next("save", "busy").next("start", "ok", "ok", "fail").next("check", "ok", "ok", "fraud");
        pay("checkout").send();
        background("checkout");

        assertThat(Stream.generate(pay("checkout")::outcome).limit(3))
                .containsExactly("409 duplicate", "409 duplicate", "201");

        assertThat(shop.standing()).isEqualTo(ALL_FOUR);
    }

    @Test
    void aBeanMethodsResultIsStoredByTheBackground() {
        ShopApp.Desk desk = app.bean(ShopApp.Desk.class);
        ShopApp.Cart cart = new ShopApp.Cart(shop.job.id, "");
        shop.next("charge", "timeout");
        assertThatExceptionOfType(IdempotencyException.class)
                .isThrownBy(() -> desk.pay(cart, Map.of("rate", 1.5)))
                .matches(IdempotencyException::retryable);

        background("desk");

        assertThat(desk.pay(cart, Map.of())).startsWith(shop.keys.get(1));
        assertThat(shop.tries).containsExactly("{rate=1.5}", "{rate=1.5}");
    }

    @Test
    void aTryThatVanishesBeforeItsFirstStepLeavesItsKeyFreeAndCanDoNothingAfterARetry() {
        CompletableFuture<Reply> paused =
                pause(pay("checkout", "good").header("Note", shop.next("start", "pause").job.id));
        after(Duration.ofSeconds(20), stored("checkout"));
        assertThat(told(ask("DELETE", "checkout"))).isEqualTo("409 running");

        after(Duration.ofSeconds(11), stored("checkout"));
        assertThat(shop.calls).as("what the background has done").isEmpty();
        assertThat(stored("checkout").listed()).isEmpty();
        assertThat(pay("checkout", "good").outcome()).isEqualTo("201");
        shop.job.open();

        assertThat(paused.join().outcome()).isEqualTo(IN_PROGRESS);
        assertThat(shop.calls).containsExactly("reserve", "charge", "save", "ship");
    }

    @Test
    void aFailureBeforeAnyEffectFreesTheKey() {
        shop.next("reserve", "busy");

        assertThat(pay("checkout").outcome()).isEqualTo("500");

        assertThat(stored("checkout").slot()).isEqualTo(Slot.EMPTY);
    }

    @Test
    void aServerErrorIsNotKeptOverAnEffect() {
        shop.next("save", "busy");

        assertThat(List.of(pay("kept").outcome(), pay("kept").outcome())).containsExactly(IN_PROGRESS, "201");
    }

    @Test
    void aClientErrorThatTheHandlerReturnsIsUndone() {
        shop.next("check", "fraud");

        assertThat(pay("checkout").send().text()).isEqualTo("fraud");

        assertThat(shop.standing()).isEmpty();
    }

    @Test
    void triesBackOffFromASecondToFiveMinutes() {
        shop.next("save", Collections.nCopies(20, "busy").toArray(String[]::new));
        pay("checkout").send();
        List<Long> pauses = new ArrayList<>();
        for (int i = 0; i < 11; i++) {
            pauses.add(((Slot.Row) stored("checkout").slot()).pause() / 1000);
            after(Duration.ofSeconds(pauses.get(i)), stored("checkout"));
        }
        after(Duration.ofMinutes(4), stored("checkout"));

        assertThat(pauses).containsExactly(1L, 2L, 4L, 8L, 16L, 32L, 64L, 128L, 256L, 300L, 300L);
        assertThat(shop.tries).hasSize(12);
    }

    @Test
    void whenTheTimeRunsOutItIsUndoneAndCancelled() {
        shop.next("save", "busy");
        pay("checkout").send();

        after(Duration.ofHours(1), stored("checkout"));

        assertThat(shop.calls).containsExactly("reserve", "charge", "save", "undo charge", "undo reserve");
        assertThat(List.of(told(pay("checkout")), told(pay("checkout", "another"))))
                .containsOnly("409 cancelled");
        assertThat(pay("checkout").outcome()).isEqualTo("409 duplicate");
    }

    @Test
    void whatCannotBeUndoneGetsALastTryAndIsThenStuckUntilARetry() {
        shop.next("ship", "busy", "busy");
        pay("checkout").send();
        assertThat(told(ask("DELETE", "checkout"))).isEqualTo("409 unfinished");

        after(Duration.ofHours(1), stored("checkout"));
        after(Duration.ofHours(1), stored("checkout"));

        assertThat(shop.tries).hasSize(2);
        assertThat(stored("checkout").listed()).containsExactly("unfinished stuck");
        assertThat(pay("checkout").outcome()).isEqualTo("201");
    }

    @Test
    void aLastTryThatKillsItsInstanceIsNotRepeated() {
        shop.next("ship", "busy").next("start", "ok", "pause");
        pay("checkout").send();
        CompletableFuture<?> last = Together.inBackground(() -> after(Duration.ofHours(1), stored("checkout")));
        await().until(() -> shop.job.runs() == 1);

        background("checkout");

        assertThat(stored("checkout").state()).isEqualTo("stuck");
        shop.job.open();
        last.join();
    }

    @Test
    void argumentsThatCanNoLongerBeReadLeaveItStuckUntilARetryBringsItsOwn() {
        shop.next("save", "busy", "busy");
        pay("checkout").header("Note", "x".repeat(2000)).send();
        stored("checkout")
                .change(
                        RecordId.ofPage(
                                stored("checkout").record().plan().arguments().page()),
                        page -> Slot.EMPTY);

        background("checkout");
        assertThat(stored("checkout").listed()).containsExactly("unfinished stuck");
        assertThat(pay("checkout").header("Note", "new").outcome()).isEqualTo(IN_PROGRESS);
        background("checkout");

        assertThat(shop.tries.subList(1, 3)).containsOnly("new null true");
        assertThat(stored("checkout").state()).isEqualTo("done");
    }

    @Test
    void argumentsThatCannotBeStoredAreRefusedBeforeAnyEffect() {
        assertThat(pay("checkout", "x".repeat(9000)).outcome()).isEqualTo("413 request_too_large");
        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        app.bean(ShopApp.Desk.class).pay(new ShopApp.Cart(shop.job.id, ""), Map.of("secret", 42L)))
                .withMessageContaining("the argument extras")
                .withMessageNotContaining("secret");
        assertThat(shop.tries).isEmpty();
    }

    @Test
    void aTokensOperationIsFinishedAndAfterADeclineItsTokenTakesAnotherCard() {
        String token = app.bean(TokenGenerator.class).generatorToken("spend").token();
        Call call = app.post("/spend").key(token);
        shop.next("start", "fail").next("charge", "decline", "timeout");
        assertThat(Stream.of("one", "two", "three")
                        .map(card -> call.json(shop.cart(card)).outcome()))
                .containsExactly("500", "402", IN_PROGRESS);

        after(Duration.ofMinutes(10), new StoredOperation(app, "spend", token));

        assertThat(shop.standing()).isEqualTo(ALL_FOUR);
        assertThat(List.of(
                        call.json(shop.cart("three")).header("User", "eve").outcome(),
                        call.json(shop.cart("three")).outcome()))
                .containsExactly("400 token_invalid", "201");
    }

    @Test
    void aTryThatWakesAfterACancelIsNotToldThatItHasSucceeded() {
        shop.next("charge", "pause");
        CompletableFuture<Reply> paused = pause(pay("checkout"));
        stored("checkout").age(Duration.ofSeconds(31));
        assertThat(told(ask("DELETE", "checkout"))).isEqualTo("202 undoing");
        shop.job.open();
        assertThat(paused.join().outcome()).isEqualTo(IN_PROGRESS);

        background("checkout");

        assertThat(shop.calls).containsExactly("reserve", "charge", "undo charge", "undo reserve");
    }

    @ParameterizedTest
    @ValueSource(strings = {"busy", "timeout", "hang up", "conflict"})
    void howeverItFailsAfterAnEffectItsClientGetsInProgress(String failure) {
        shop.next("charge", failure);

        assertThat(pay("checkout").outcome()).isEqualTo(IN_PROGRESS);
    }

    @Test
    void anAnswerThatCannotBeRenderedIsNoErrorAndALaterRetryCanStillGetIt() {
        Call asImage = pay("typed").header("Accept", "image/png");

        assertThat(List.of(asImage.outcome(), asImage.outcome(), pay("typed").outcome()))
                .containsExactly(IN_PROGRESS, "409 duplicate", "200");

        assertThat(shop.calls).hasSize(4);
    }

    @Test
    void anErrorLeavesItInDoubtAndNoResolverCallsItDone() {
        shop.next("save", "error");

        assertThat(List.of(pay("checkout").outcome(), pay("checkout").outcome()))
                .containsExactly(IN_PROGRESS, "409 outcome_unknown");
        background("checkout");

        assertThat(stored("checkout").listed()).contains("inDoubt in_doubt");
        assertThat(shop.tries).hasSize(1);
    }

    @Test
    void insideOtherGuardedWorkItRunsOnlyAsAStep() {
        assertThat(pay("computed").outcome()).isEqualTo("500");
        assertThat(shop.calls).isEmpty();

        shop.next("save", "busy");
        Operation outer = Operation.of("outer", shop.job.id);
        assertThatThrownBy(
                        () -> app.bean(IdempotencyGuard.class).run(outer, String.class, attempt -> app.bean(Steps.class)
                                .run(Step.of("pay", String.class).withOnCrash(OnCrash.RERUN), step -> app.bean(
                                                ShopApp.Desk.class)
                                        .pay(new ShopApp.Cart(shop.job.id, ""), Map.of()))))
                .isInstanceOf(IdempotencyException.class);
        assertThat(app.bean(Operations.class).cancel("outer", null, shop.job.id).state())
                .isEqualTo(Operations.State.UNFINISHED);
    }
}
