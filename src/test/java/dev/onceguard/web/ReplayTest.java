package dev.onceguard.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.store.RecordId;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.SharedRedis;
import dev.onceguard.testing.Together;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplayTest {
    @AutoClose
    static final App app = App.start(GuardedApp.class, SharedRedis.property(), "spring.data.redis.client-type=jedis");

    @AutoClose
    static final App other = App.start(GuardedApp.class, SharedRedis.property(), "onceguard.limits.waiters=0");

    private final Job job = Job.create();

    @Test
    void twelveDuplicatesOfEachKeyOnTwoInstancesRunOnce() {
        for (int key = 0; key < 300; key++) {
            Job each = Job.create();
            List<Reply> replies = Together.run(
                    12, i -> each.at(i % 2 == 0 ? app : other, "/charge").send());
            assertThat(replies)
                    .extracting(Reply::outcome)
                    .containsOnlyOnce("201")
                    .isSubsetOf("201", "201 replay", "409 in_progress");
            assertThat(replies.stream()
                            .filter(reply -> reply.status() == 201)
                            .map(Reply::text)
                            .distinct())
                    .hasSize(1);
            assertThat(each.runs()).isOne();
        }
    }

    @Test
    void aReplayHasTheHandlersHeadersButNoCookieAndItsOwnTrace() {
        Reply first = job.at(app, "/charge").send();
        Reply second = job.at(other, "/charge").send();

        assertThat(List.of(first.outcome(), second.outcome())).containsExactly("201", "201 replay");
        assertThat(second.response().body()).isEqualTo(first.response().body());
        assertThat(second.header("Location")).isEqualTo("/charges/1");
        assertThat(second.header("Content-Type")).isEqualTo(first.header("Content-Type"));
        assertThat(second.response().headers().allValues("Link")).containsExactly("<a>", "<b>");
        assertThat(first.header("Set-Cookie")).isEqualTo("session=1");
        assertThat(second.header("Set-Cookie")).isNull();
        assertThat(second.header("Trace")).isNotNull().isNotEqualTo(first.header("Trace"));
    }

    @ParameterizedTest
    @CsvSource({
        "/nothing, 204, ''",
        "/shape/null, 200, ''",
        "/shape/seeOther, 303, ''",
        "/shape/redirectThenText, 302, ''",
        "/echo, 200, 你好",
        "/fussy, 200, [\"1\"]",
        "/shape/sendRedirect, 302, ''",
        "/page?view=redirect:/done, 302, ''",
        "/page?view=receipt, 200, 1",
        "/shape/view, 200, 1",
        "/page?view=forward:/plain, 200, ' 6'"
    })
    void everyKindOfAnswerReplaysByteForByte(String path, int status, String ending) {
        Call call = job.at(app, path).body("text/plain;charset=UTF-8", "你好");
        Reply first = call.send();
        Reply second = call.send();

        assertThat(List.of(first.outcome(), second.outcome())).containsExactly("" + status, status + " replay");
        assertThat(first.text()).endsWith(ending);
        assertThat(String.valueOf(second.header("Location"))).doesNotContain("jsessionid");
        assertThat(second.response().body()).isEqualTo(first.response().body());
        for (String header : List.of("Content-Type", "Location", "Content-Language")) {
            assertThat(second.header(header)).as(header).isEqualTo(first.header(header));
        }
        assertThat(job.runs()).isOne();
    }

    @ParameterizedTest
    @CsvSource({
        "/shape/set404, 404",
        "/shape/sendError, 409",
        "/shape/entity400, 400",
        "/shape/problem, 402",
        "/shape/view422, 422",
        "/shape/envelope, 200",
        "/shape/entityEnvelope, 200",
        "/form?amount=many, 200"
    })
    void aReportedFailureFreesTheKey(String path, String status) {
        assertThat(List.of(job.at(app, path).outcome(), job.at(app, path).outcome()))
                .containsOnly(status);
        assertThat(job.runs()).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource({"fail, 201", "timeout, 409 outcome_unknown", "error, 409 outcome_unknown"})
    void anExceptionCountsEvenWhenACatchAllAnswersItWith200(String script, String retry) {
        assertThat(job.at(app, "/charge").header("Script", script).send().text())
                .isEqualTo("caught");
        assertThat(job.at(other, "/charge").outcome()).isEqualTo(retry);
    }

    @Test
    void aFutureThatWasGivenUpOnMayStillBeRunning() {
        assertThat(job.at(app, "/shape/orTimeout").send().text()).isEqualTo("caught");
        assertThat(job.at(app, "/shape/orTimeout").outcome()).isEqualTo("409 outcome_unknown");
    }

    @Test
    void aResultThatCannotBeRenderedIsNeverFreed() {
        assertThat(job.at(app, "/shape/unrenderable").send().text()).isEqualTo("caught");
        assertThat(job.at(app, "/shape/unrenderable").outcome()).isEqualTo("409 duplicate");
    }

    @Test
    void aResponsePastTheLimitIsDeliveredWholeAndNotReplayed() {
        assertThat(job.at(app, "/shape/large").send().response().body()).hasSize(3 << 20);
        assertThat(job.at(app, "/shape/large").outcome()).isEqualTo("409 duplicate");

        Call written = Job.create().at(app, "/echo").body("text/plain", "y".repeat(2 << 20));
        assertThat(written.send().response().body()).hasSize(2 << 20);
        assertThat(written.outcome()).isEqualTo("409 duplicate");
    }

    @Test
    @Tag("full")
    void aLeaseIsRenewedWhileTheWorkRuns() {
        try (App owner = App.start(
                GuardedApp.class,
                SharedRedis.property(),
                "spring.data.redis.client-type=jedis",
                "onceguard.lease=2s")) {
            CompletableFuture<Reply> first = job.begin(job.at(owner, "/rerun"), "");
            await().during(Duration.ofSeconds(5)).until(job.at(other, "/rerun")::outcome, "409 in_progress"::equals);
            job.open();

            assertThat(first.join().text())
                    .startsWith("1 ")
                    .isEqualTo(job.at(other, "/rerun").send().text());
        }
    }

    @ParameterizedTest
    @CsvSource({"'', 200 replay, 1", "fail, 200, 2"})
    void aWaiterGetsTheFirstAnswerOrRunsAfterItsFailure(String script, String outcome, String body) {
        CompletableFuture<Reply> first = job.begin(job.at(app, "/patient"), script);
        CompletableFuture<Reply> waiter = job.at(app, "/patient").start();
        assertThat(job.at(other, "/patient").outcome())
                .as("past the limit on waiters")
                .isEqualTo("409 in_progress");
        await().during(Duration.ofMillis(200)).until(() -> !waiter.isDone());
        job.open();
        assertThat(first.join().outcome()).isEqualTo("200");
        assertThat(List.of(waiter.join().outcome(), waiter.join().text())).containsExactly(outcome, body);
    }

    @Test
    void aWaiterThatGivesUpLeavesTheOwnerAloneAndRejectStoresNoAnswer() {
        Call call = job.at(app, "/hasty");
        CompletableFuture<Reply> first = job.begin(call, "");
        Reply refused = call.header("Accept-Language", "fr").send();
        assertThat(List.of(refused.outcome(), call.outcome())).containsOnly("409 in_progress");
        assertThat(refused.header("Retry-After")).isEqualTo("1");
        assertThat(refused.json().get("detail").asString()).isEqualTo("Un instant");
        job.open();

        assertThat(first.join().text()).isEqualTo("secret 1");
        assertThat(call.outcome()).isEqualTo("409 duplicate");
        assertThat(SharedRedis.<String>ask(redis -> redis.get(
                        "idempotent:{" + RecordId.ofKey("hasty", "", job.id).name() + "}")))
                .isNotEmpty()
                .doesNotContain("secret");
    }

    @Test
    @Tag("full")
    void aRecordEndsWithItsRetention() {
        Call call = job.at(app, "/brief");
        call.send();
        assertThat(call.outcome()).isEqualTo("200 replay");
        assertThat(SharedRedis.<Long>ask(redis -> redis.pttl(
                        "idempotent:{" + RecordId.ofKey("brief", "", job.id).name() + "}")))
                .isBetween(1000L, 4000L);
        await().until(() -> call.send().text(), "2"::equals);
    }

    @Test
    void requestsWithNoKeyAreRefusedOrRunUnguardedButNeverReplayed() {
        assertThat(job.withoutKey(app, "/charge").outcome()).isEqualTo("400 key_missing");
        Call optional = job.withoutKey(app, "/brief");
        assertThat(List.of(optional.send().text(), optional.send().text())).containsExactly("1", "2");
    }

    @Test
    void eachCallerHasTheirOwnKeysAndAnswers() {
        List<Call> calls = List.of(
                job.at(app, "/charge").header("User", "ann"),
                job.at(app, "/charge").header("User", "bob"),
                job.at(app, "/charge"));
        List<String> answers = calls.stream().map(call -> call.send().text()).toList();
        assertThat(answers).doesNotHaveDuplicates();
        assertThat(calls).extracting(call -> call.send().text()).isEqualTo(answers);
    }

    @Test
    void aTokenIsBoundToItsTypeAndCallerSurvivesAFailureAndReplaysWhereverItTravels() {
        String token = app.get("/token").header("User", "ann").send().text();
        Call bare = job.withoutKey(app, "/order").header("User", "ann");

        assertThat(job.withoutKey(app, "/order")
                        .header("User", "bob")
                        .key(token)
                        .outcome())
                .isEqualTo("400 token_invalid");
        assertThat(bare.key(app.get("/token?type=charge").send().text()).outcome())
                .isEqualTo("400 token_invalid");
        assertThat(bare.key(token).header("Script", "fail").send().text()).isEqualTo("caught");
        assertThat(bare.key(token).outcome()).isEqualTo("200");
        assertThat(List.of(
                        bare.form("token=" + token),
                        bare.key(token.replace(":", "%3A")),
                        job.withoutKey(app, "/order?token=" + token).header("User", "ann")))
                .extracting(Call::outcome)
                .containsOnly("200 replay");
        assertThat(job.runs()).isEqualTo(2);
    }

    @Test
    void anAnonymousTokenNeverShowsItsSpendersAnswerToAnother() {
        Call call = job.withoutKey(app, "/order").key(app.get("/token").send().text());
        assertThat(call.header("User", "ann").outcome()).isEqualTo("200");
        assertThat(List.of(call.header("User", "bob").outcome(), call.outcome()))
                .containsOnly("400 token_invalid");
    }

    @Test
    void aComputedKeyOnAHandlerIgnoresTheRestOfTheRequestAndBelongsToTheCaller() {
        IntFunction<Call> sentAt =
                time -> job.withoutKey(app, "/hook").json("{\"id\":\"" + job.id + "\",\"sentAt\":" + time + "}");
        assertThat(List.of(sentAt.apply(1), sentAt.apply(2), sentAt.apply(2).header("User", "ann")))
                .extracting(Call::outcome)
                .containsExactly("200", "200 replay", "200");
    }
}
