package dev.onceguard.finishing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.IdempotencyException;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import dev.onceguard.Operations;
import dev.onceguard.TokenGenerator;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Together;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a client is told of its key on every store, and what its cancel does. */
abstract class StatusContract extends FinishingContract {
    @Test
    void aDoneKeyShowsItsStatusAndLocationAndNeverItsBody() {
        assertThat(told(ask("GET", "checkout"))).isEqualTo("404 key_unknown");
        pay("checkout").send();

        Reply status = ask("GET", "checkout").send();

        assertThat(status.text())
                .isEqualTo("{\"state\":\"done\",\"status\":201,\"location\":\"/orders/" + shop.job.id + "\"}");
        assertThat(status.header("Cache-Control")).isEqualTo("no-store");
        assertThat(app.bean(Operations.class).status("checkout", null, shop.job.id))
                .contains(new Operations.Status(Operations.State.DONE, 201, "/orders/" + shop.job.id));
    }

    @ParameterizedTest
    @ValueSource(strings = {"checkout", "undo"})
    void aCancelOfNothingBarsTheKeyForTheRetention(String type) {
        assertThat(List.of(told(ask("DELETE", type)), told(ask("DELETE", type)), told(ask("GET", type))))
                .containsOnly("200 cancelled");

        assertThat(told(pay(type))).isEqualTo("409 cancelled");
        assertThat(stored(type).listed()).isEmpty();
        assertThat(Duration.ofMillis(stored(type).slot().life())).isBetween(Duration.ofHours(23), Duration.ofHours(24));
        assertThat(shop.calls).isEmpty();
    }

    @Test
    void aCancelOfWhatIsUndoneKeepsItsRound() {
        shop.next("reserve", "decline");
        pay("undo").send();

        assertThat(List.of(told(ask("DELETE", "undo")), told(pay("undo"))))
                .containsExactly("200 cancelled", "409 cancelled");

        stored("undo").age(Duration.ofDays(2));
        assertThat(pay("undo").outcome()).isEqualTo("201");
        assertThat(shop.keys).doesNotHaveDuplicates();
    }

    @Test
    void ofACancelAndItsRequestOnlyOneWins() {
        for (int round = 0; round < 20; round++) {
            shop = new Shop();
            List<String> told =
                    Together.run(2, i -> i == 0 ? pay("checkout").outcome() : told(ask("DELETE", "checkout")));

            assertThat(told)
                    .isIn(
                            List.of("409 duplicate", "200 cancelled"),
                            List.of("201", "409 running"),
                            List.of("201", "409 done"));
            assertThat(shop.calls.isEmpty()).isEqualTo(told.contains("200 cancelled"));
        }
    }

    @Test
    void oneCallerNeitherSeesNorCancelsAnothersKeyOrToken() {
        shop.next("save", "busy", "busy");
        String token = app.bean(TokenGenerator.class).generatorToken("spend").token();
        pay("checkout").send();
        app.post("/spend").key(token).json(shop.cart("")).send();

        for (String method : List.of("GET", "DELETE")) {
            assertThat(List.of(
                            told(ask(method, "checkout").header("User", "eve")),
                            told(Call.to(app.port(), method, "/status/spend")
                                    .key(token)
                                    .header("User", "eve"))))
                    .containsOnly(method.equals("GET") ? "404 key_unknown" : "200 cancelled");
        }

        assertThat(List.of(
                        told(ask("GET", "checkout")),
                        told(app.get("/status/spend").key(token))))
                .containsOnly("200 unfinished");
    }

    @Test
    void aTokenThatIsCancelledCannotBeSpent() {
        String token = app.bean(TokenGenerator.class).generatorToken("spend").token();

        assertThat(told(Call.to(app.port(), "DELETE", "/status/spend").key(token.replace(":", "%3A"))))
                .isEqualTo("200 cancelled");

        assertThat(told(app.post("/spend").key(token).json(shop.cart("")))).isEqualTo("409 cancelled");
        assertThatThrownBy(() -> app.bean(TokenGenerator.class).checkAndDeleteToken(token))
                .isInstanceOf(IdempotencyException.class);
    }

    @Test
    void aBeanMethodsKeyIsReachedOnlyThroughTheBean() {
        assertThat(List.of(told(ask("GET", "desk")), told(ask("DELETE", "desk"))))
                .containsOnly("404 business_type_unknown");

        assertThat(app.bean(Operations.class).cancel("desk", null, shop.job.id))
                .isEqualTo(new Operations.Cancellation(Operations.State.CANCELLED, true));

        assertThatExceptionOfType(IdempotencyException.class)
                .isThrownBy(() -> app.bean(ShopApp.Desk.class).pay(new ShopApp.Cart(shop.job.id, ""), Map.of()))
                .matches(IdempotencyException::cancelled);
    }

    @Test
    void aKeyOlderThanTheRetentionCannotBeCancelledOnceItsRecordIsGone() {
        Call cancel = Call.to(app.port(), "DELETE", "/status/checkout");

        assertThat(told(cancel.key(Keys.madeAgo(Duration.ofHours(25))))).isEqualTo("409 in_doubt");
        assertThat(told(cancel.key(Keys.madeAgo(Duration.ofHours(23))))).isEqualTo("200 cancelled");
        assertThat(List.of(cancel.outcome(), cancel.key("one").key("two").outcome()))
                .containsExactly("400 key_missing", "400 key_invalid");
    }

    @Test
    void aCancelThatWouldNameAnotherRecordThanItsWorkHasIsRefused() {
        Operations operations = app.bean(Operations.class);
        app.bean(IdempotencyGuard.class)
                .run(Operation.of("plain", "Smith, " + shop.job.id), String.class, attempt -> "paid");

        assertThat(told(ask("DELETE", "computed").header("User", "ann"))).isEqualTo("404 business_type_unknown");
        assertThatIllegalArgumentException().isThrownBy(() -> operations.cancel("desk", "ann", shop.job.id));
        assertThat(operations.cancel("plain", null, "Smith, " + shop.job.id).state())
                .isEqualTo(Operations.State.DONE);
    }
}
