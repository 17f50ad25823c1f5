package dev.onceguard.finishing;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.IdempotencyException;
import dev.onceguard.steps.StoredOperation;
import dev.onceguard.testing.Reply;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.system.CapturedOutput;
import tools.jackson.databind.JsonNode;

/** Who needs a person, and what keeps two of them from making it worse, on every store. */
abstract class NeedContract extends StoryContract {
    private Reply act(String operator, JsonNode entry, String resolution, String more) {
        return app.post(StoredOperation.ENDPOINT + "/" + entry.get("id").asString())
                .header("User", operator)
                .json("{\"resolution\":\"" + resolution + "\"" + more + "}")
                .send();
    }

    private String need() {
        JsonNode entry = stored("checkout").shown();
        assertThat(entry.get("needsPerson").asBoolean()).isEqualTo(entry.has("because"));
        return entry.get("state").asString() + " " + entry.path("because").asString("nobody");
    }

    @Test
    void aStalePageCannotOverruleAColleague(CapturedOutput log) {
        shop.next("save", "timeout");
        pay("undo").send();
        JsonNode step = stored("undo").shown().at("/steps/2");

        assertThat(act("olga", step, "done", ",\"result\":\"\\\"saved\\\"\"").status())
                .isEqualTo(200);
        Reply second = act("omar", step, "rerun", "");

        assertThat(second.status()).isEqualTo(409);
        assertThat(lines(second.json().get("history"), "by", "what", "step")).containsExactly("olga done save");
        assertThat(pay("undo").outcome()).isEqualTo("201");
        assertThat(shop.calls).containsOnlyOnce("save");
        assertThat(lines(act("omar", step, "rerun", "").json().get("history"), "by"))
                .as("once it has ended")
                .containsExactly("olga");
        assertThat(log.getAll())
                .contains("An operator (olga) asks to resolve the record "
                        + stored("undo").id().name() + " of undo, at its step save, as done");
    }

    @Test
    void aCloseCannotOvertakeAnUndoAndNeitherCanAnythingOvertakeAFinish() {
        shop.next("save", "busy");
        pay("checkout").send();
        JsonNode first = stored("checkout").shown();
        assertThat(Stream.of("finish", "close")
                        .map(what -> act("olga", first, what, "").status()))
                .containsExactly(200, 409);

        JsonNode second = stored("checkout").shown();
        assertThat(Stream.of("undo", "close")
                        .map(what -> act("olga", second, what, "").status()))
                .containsExactly(200, 409);
        background("checkout");

        assertThat(shop.standing()).isEmpty();
    }

    @Test
    void aTryThatChangesNothingLeavesAnIdGoodButTheDeadlineDoesNot() {
        shop.next("reserve", "timeout", "timeout", "timeout");
        pay("checkout").send();
        JsonNode step = stored("checkout").shown().at("/steps/0");
        background("checkout");
        assertThat(act("olga", step, "rerun", "").status())
                .as("it has been called again")
                .isEqualTo(409);
        assertThat(act("olga", step, "done", ",\"result\":\"\\\"held\\\"\"").status())
                .isEqualTo(200);

        JsonNode inTime = stored("checkout").shown();
        stored("checkout").age(Duration.ofHours(1));

        assertThat(act("olga", inTime, "close", "").status()).isEqualTo(409);
        assertThat(Stream.of(inTime, stored("checkout").shown())
                        .map(entry ->
                                entry.at("/steps/0/undoesAfter").toString().contains("done")))
                .containsExactly(false, true);
    }

    @Test
    void whatWasSaidOfOneCallDoesNotSettleASecondThatNobodyHasSeen() {
        shop.next("charge", "lose", "timeout");
        pay("checkout").send();
        JsonNode seen = stored("checkout").shown();

        background("checkout");

        assertThat(shop.calls).endsWith("charge", "charge");
        assertThat(List.of(
                        act("olga", seen.at("/steps/1"), "done", ",\"result\":\"1\"")
                                .status(),
                        act("olga", seen, "close_unsettled", "").status()))
                .containsOnly(409);
    }

    @Test
    void aStepInDoubtIsGroupedByTheFailureThatLeftItSo() {
        shop.next("reserve", "timeout", "busy");
        pay("checkout").send();
        background("checkout");

        assertThat(stored("checkout").shown().get("rootCause").asString()).contains("Timeout");
    }

    @Test
    void aRefundThatAlwaysFailsNeedsAPersonWhoCanMakeItByHand() {
        shop.next("save", "decline").next("undo charge", "busy", "timeout", "busy", "busy");
        pay("checkout").send();
        background("checkout");
        assertThat(need()).isEqualTo("undoing nobody");
        background("checkout");
        assertThat(need()).isEqualTo("undoing failing_undo");
        background("checkout");
        JsonNode entry = stored("checkout").shown();
        assertThat(shop.calls)
                .as("the background goes on")
                .filteredOn("undo charge"::equals)
                .hasSize(4);
        assertThat(List.of(
                        entry.get("failedStep").asString(),
                        entry.get("rootCause").asString()))
                .containsExactly("charge", Shop.Busy.class.getName());

        assertThat(Stream.of("/steps/0", "/steps/1")
                        .map(step -> act("olga", entry.at(step), "undone", "").status()))
                .containsExactly(400, 200);
        after(Duration.ofSeconds(1), stored("checkout"));

        assertThat(shop.calls)
                .endsWith("undo charge", "undo reserve")
                .filteredOn("undo charge"::equals)
                .hasSize(4);
        assertThat(lines(stories("checkout"), "state")).containsExactly("cancelled");
    }

    @Test
    void aRefundThatItsOwnGuardAlwaysRefusesNeedsAPersonToo() {
        shop.next("save", "decline").next("undo charge", "duplicate", "duplicate", "duplicate");
        pay("checkout").send();
        background("checkout");
        background("checkout");

        assertThat(need()).isEqualTo("undoing failing_undo");
        assertThat(stored("checkout").shown().get("rootCause").asString())
                .isEqualTo(IdempotencyException.class.getName());
    }

    @Test
    void workThatCannotReachItsUndosIsOverdueAMinuteAfterItsDeadlineAndItsLag() {
        shop.next("save", "busy").next("start", "ok", "fail", "fail");
        pay("checkout").send();

        after(Duration.ofMinutes(62), stored("checkout"));
        assertThat(need()).isEqualTo("undoing nobody");
        after(Duration.ofSeconds(61), stored("checkout"));
        assertThat(need()).isEqualTo("undoing overdue");

        background("checkout");
        assertThat(shop.standing()).isEmpty();
    }

    @Test
    void aTryThatHangsIsListedOnceItIsOverdue() {
        shop.next("charge", "pause");
        CompletableFuture<Reply> hanging = pause(pay("checkout"));
        assertThat(stored("checkout").listed()).isEmpty();

        stored("checkout").hang(Duration.ofHours(2));

        assertThat(need()).isEqualTo("running overdue");
        assertThat(stored("checkout").listed()).containsExactly("unfinished running");
        shop.job.open();
        hanging.join();
    }

    @Test
    void aScriptFindsAGroupByItsCauseAndMovesAllOfIt() {
        String user = shop.job.id;
        List<Shop> shops = Stream.of("busy", "busy", "busy", "timeout")
                .map(outcome -> {
                    shop = new Shop().next("save", outcome);
                    pay("checkout").header("User", user).send();
                    return shop;
                })
                .toList();
        List<JsonNode> group =
                listed("unfinished", "caller=" + user + "&failedStep=save&rootCause=" + Shop.Busy.class.getName());
        act("omar", group.get(0), "finish", "");

        long start = System.nanoTime();
        Reply reply = app.post(StoredOperation.ENDPOINT)
                .json(group.stream()
                        .map(entry -> entry.get("id").asString())
                        .collect(joining(", ", "{\"resolution\":\"Undo\",\"ids\":\"", "\"}")))
                .send();

        assertThat(Duration.ofNanos(System.nanoTime() - start)).as("two pauses").isGreaterThan(Duration.ofMillis(190));
        assertThat(lines(reply.json().get("outcomes"), "status", "code")).containsExactly("409 changed", "200", "200");
        assertThat(listed("unfinished", "caller=" + user + "&state=undoing")).hasSize(2);
        assertThat(listed("unfinished", "caller=" + user + "&state=in_doubt"))
                .as("by the state of its step")
                .map(entry -> entry.get("key").asString())
                .containsExactly(shops.get(3).job.id);
    }
}
