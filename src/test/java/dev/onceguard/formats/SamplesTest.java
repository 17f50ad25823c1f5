package dev.onceguard.formats;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.Operations;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Reply;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.SneakyThrows;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/** This version starts on a store that {@link SampleWriter} has frozen, and takes up all that it finds. No two tests share a sample. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ParameterizedClass
@MethodSource("files")
@Tag("full")
class SamplesTest {
    @Parameter
    Frozen frozen;

    private Frozen.Content content;
    private SampleStore store;
    private App app;

    /** Both lists, before any test has changed them. */
    private List<JsonNode> listed;

    static Stream<Frozen> files() {
        return Frozen.of(SampleStore.KINDS);
    }

    @BeforeParameterizedClassInvocation
    void start() {
        content = frozen.read();
        store = content.loadInto(SampleStore.of(frozen.kind(), "h2"));
        app = App.start(SampleApp.class, SampleApp.properties(Stream.concat(store.properties(), frozen.keys())));
        listed = Sample.listed(app);
    }

    @AfterParameterizedClassInvocation
    void stop() {
        app.close();
        store.close();
    }

    @Test
    void whatIsUnsettledIsListedAndNothingElse() {
        List<String> expected = List.of(
                "in doubt: in_doubt",
                "odd key: in_doubt",
                "token in doubt: in_doubt",
                "lapsed: lapsed",
                "lapsed rerun: lapsed",
                "lapsed journal: lapsed",
                "lapsed journal, charge: lapsed",
                "journal in doubt: in_doubt",
                "plan in doubt: in_doubt",
                "unfinished: unfinished",
                "unfinished token: unfinished",
                "pages: unfinished",
                "second round: unfinished",
                "settled step: unfinished",
                "step in doubt: unfinished",
                "step in doubt, charge: in_doubt",
                "keyed step in doubt: unfinished",
                "keyed step in doubt, reserve: in_doubt",
                "result too large: unfinished",
                "result too large, reserve: needs_result",
                "undoing: undoing",
                "stuck: stuck",
                "kept failure: kept_failure",
                "diverged: diverged",
                "done over a doubt: done",
                "done over a doubt, charge: in_doubt",
                "late: late");
        List<String> old = List.of(
                "old step in doubt, charge: in_doubt",
                "old lapsed step: lapsed",
                "old lapsed step, charge: lapsed",
                "barred step: unfinished",
                "barred step, charge: in_doubt",
                "bar with a doubt: lapsed");
        assertThat(listed.stream()
                        .map(entry -> nameOf(entry)
                                + (entry.has("step") ? ", " + entry.get("step").asString() : "") + ": "
                                + entry.get("state").asString()))
                // The background is at those already.
                .filteredOn(line -> !line.contains("plan") || line.startsWith("plan in doubt"))
                .containsExactlyInAnyOrderElementsOf(
                        Stream.concat(expected.stream(), content.has("old steps") ? old.stream() : Stream.empty())
                                .toList());
    }

    private String nameOf(JsonNode entry) {
        String key = entry.get("key").asString().replace(OrderApp.ODD, "odd");
        return content.samples().stream()
                .filter(sample -> sample.key().equals(key))
                .map(Sample::name)
                .findFirst()
                .orElse(key);
    }

    @Test
    void eachKindOfAnswerIsReplayed() {
        Reply response = repeat("response", "201 replay");
        assertThat(response.text()).isEqualTo(order("response"));
        assertThat(response.response().headers().map())
                .containsEntry("link", List.of("<a>", "<b>"))
                .containsEntry("location", List.of("/orders/1"));
        assertThat(sample("response").status(app, "GET").json().toString())
                .isEqualTo("{\"state\":\"done\",\"status\":201,\"location\":\"/orders/1\"}");
        assertThat(repeat("redirect", "302 replay").header("Location"))
                .endsWith("/orders/" + order("redirect").replace(' ', '-'));
        assertThat(repeat("error page", "402 replay").json().get("message").asString())
                .isEqualTo(order("error page"));
        assertThat(repeat("value", "200").text()).isEqualTo(order("value") + " 1.50 []");
        assertThat(repeat("fraction", "200").text()).isEqualTo(order("fraction") + " 1.50 [Double]");
        assertThat(repeat("done token", "200 replay").text()).isEqualTo(order("done token"));
        assertThat(repeat("kept decline", "403 replay").text()).isEqualTo("declined");
        Stream.of("no answer", "settled", "closed").forEach(name -> repeat(name, "409 duplicate"));
    }

    @Test
    void whatIsRunningIsLeftToItsOwner() {
        for (String name : List.of("running", "running token", "running journal")) {
            repeat(name, "409 in_progress");
            assertThat(stateOf(name)).isEqualTo("running");
        }
    }

    @Test
    void aCancelledKeyStaysBarred() {
        for (String name : List.of("cancelled", "cancelled token", "undone and cancelled", "timed out")) {
            assertCancelled(name);
            assertThat(effects(name)).isEmpty();
        }
    }

    @Test
    void aFreedKeyRuns() {
        assertPlacesItsOrder("freed");
        assertPlacesItsOrder("token put back");
    }

    @Test
    void aTokenIsSpentOnceByWhoeverMay() {
        Sample anyones = sample("anyone's token");
        assertThat(anyones.at(app, "bob", "none").outcome()).isEqualTo("200");
        assertThat(anyones.at(app, "bob", "none").outcome()).isEqualTo("200 replay");

        Sample anns = sample("ann's token").withType("spend");
        assertThat(anns.at(app, "bob", "none").outcome()).endsWith("token_invalid");
        assertThat(List.of(anns.at(app).outcome(), anns.at(app).outcome())).containsExactly("200", "409 duplicate");

        Sample spent = sample("spent token");
        assertThat(Stream.of(spent, spent.withType("spend"))
                        .map(use -> use.at(app).outcome()))
                .containsOnly("409 duplicate");
    }

    @Test
    void aDoubtIsHeldUntilItIsSettled() {
        for (String name : List.of("in doubt", "token in doubt", "odd key")) {
            repeat(name, "409 outcome_unknown");
            assertThat(entry(name).get("derivedKey").asString())
                    .isEqualTo(sample(name).derivedKey());
            assertThat(entry(name).get("caller").asString()).isEqualTo(name.equals("odd key") ? "" : "ann");
            Sample.settle(app, entry(name), "rerun", null);
            assertPlacesItsOrder(name);
        }
        repeat("lapsed", "409 outcome_unknown");
        Sample.settle(app, entry("lapsed"), "done", null);
        repeat("lapsed", "409 duplicate");
    }

    @Test
    void aLapsedRunIsTakenOverIfItMayBe() {
        assertThat(resume("lapsed rerun"))
                .isEqualTo("new " + sample("lapsed rerun").derivedKey() + " at attempt 2");
    }

    @Test
    void aRetryGoesOnAfterTheStepsThatAreDone() {
        for (String name : List.of("unfinished", "unfinished token")) {
            assertThat(stateOf(name)).isEqualTo("unfinished");
            assertGoesOn(name, 1, "ship");
        }
        assertGoesOn("pages", 1, "ship");
        assertGoesOn("second round", 2, "ship");
        assertGoesOn("keyed step in doubt", 1, "reserve");
        assertGoesOn("stuck", 1, "nothing");
    }

    @Test
    void aStepWaitsForTheResultThatAnOperatorGives() {
        assertGoesOnByHand("settled step", "charge");
        assertWaitsForResult("step in doubt", "charge");
    }

    @Test
    void aKeyedStepGivesAgainTheResultThatWasTooLargeToKeep() {
        Sample sample = sample("result too large");

        assertThat(resume("result too large"))
                .contains("new " + derivedKey(sample, "reserve", 1), "old " + derivedKey(sample, "charge", 1));
        assertThat(effects("result too large"))
                .containsExactly(calls(sample, 1, "reserve")[0], calls(sample, 1, "ship")[0]);
    }

    @Test
    void aJournalInDoubtKeepsItsStepsThroughARerun() {
        repeat("journal in doubt", "409 outcome_unknown");
        Sample.settle(app, entry("journal in doubt"), "rerun", null);
        assertGoesOn("journal in doubt", 1, "ship");

        Sample lapsed = sample("lapsed journal");
        repeat("lapsed journal", "409 outcome_unknown");
        Sample.settle(app, lapsed.step(app, "charge"), "rerun", null);
        Sample.settle(app, lapsed.entry(app), "rerun", null);
        assertGoesOn("lapsed journal", 1, "charge");

        repeat("plan in doubt", "409 outcome_unknown");
        Sample.settle(app, entry("plan in doubt"), "rerun", null);
        assertIsFinished("plan in doubt", "ship");
    }

    @Test
    void whatIsUndoneStartsASecondRound() {
        Sample undone = sample("undone");
        assertThat(stateOf("undone")).isEqualTo("undone");
        assertThat(undone.changed().at(app).send().text()).isEqualTo(receipt(undone.changed(), 2, "reserve"));

        Sample undoing = sample("undoing");
        assertThat(stateOf("undoing")).isEqualTo("undoing");
        assertThat(resume("undoing")).isEqualTo(receipt(undoing, 2, "reserve"));
        assertThat(effects("undoing"))
                .startsWith(undo(undoing, "reserve"))
                .endsWith(calls(undoing, 2, "reserve"))
                .hasSize(4);
    }

    @Test
    void whatNeedsALookReplaysUntilAPersonClosesItAndAfterwards() {
        for (String name : List.of("kept failure", "diverged", "done over a doubt", "late")) {
            String outcome = name.equals("kept failure") ? "502 replay" : "200 replay";
            repeat(name, outcome);
            assertThat(entry(name).at("/steps/0/derivedKey").asString())
                    .isEqualTo(derivedKey(sample(name), "reserve", 1));
            Sample.settle(app, entry(name), name.equals("done over a doubt") ? "close_unsettled" : "close", null);
            assertThat(Sample.listed(app)).extracting(this::nameOf).doesNotContain(name);
            repeat(name, outcome);
        }
    }

    @Test
    void theBackgroundFinishesACheckoutThatWasLeftHalfway() {
        Stream.of("plan", "large plan", "token's plan").forEach(name -> assertIsFinished(name, "ship"));
        assertIsFinished("lapsed plan", "reserve");
        assertIsFinished("finished", "nothing");

        Sample bean = sample("bean's plan");
        await().until(() -> app.bean(Operations.class)
                        .status("desk", null, bean.key())
                        .orElseThrow()
                        .state()
                == Operations.State.DONE);
        assertThat(resume("bean's plan")).isEqualTo(receipt(bean, 1, "ship") + " for ann");
        assertThat(effects("bean's plan")).containsExactly(calls(bean, 1, "ship"));
    }

    /** Format 3 has a plan only from its first step on. */
    @Test
    void aPlanWithNoStepIsFinishedToo() {
        assumeThat(frozen.folder()).isEqualTo("format-2");
        assertIsFinished("plan with no step", "reserve");
    }

    @Test
    void theBackgroundUndoesACheckoutThatIsOverdueOrCancelled() {
        for (String name : List.of("overdue plan", "cancelled plan")) {
            awaitState(name, "cancelled");
            assertThat(effects(name)).containsExactly(undo(sample(name), "charge"), undo(sample(name), "reserve"));
            assertCancelled(name);
        }
    }

    @Test
    void theStepRecordsOfAnOlderReleaseCountAndSoDoTheBarsOverThem() {
        assumeThat(content.has("old steps")).isTrue();
        assertGoesOn("old steps", 1, "ship");
        assertWaitsForResult("barred step", "charge");
        assertWaitsForResult("old lapsed step", "charge");

        // This one is settled where it stands, before a retry has moved it into a journal.
        Sample.settle(app, sample("old step in doubt").step(app, "charge"), "done", "by hand");
        assertGoesOnByHand("old step in doubt", "charge");

        // The doubt has had one call, so the next is the step's second.
        assertGoesOn("bar with a doubt", 1, "reserve");
    }

    private Sample sample(String name) {
        return content.sample(name);
    }

    /** The result of the order that it placed as the samples were written. */
    private String order(String name) {
        return "old " + sample(name).derivedKey();
    }

    /** Those that it has had in this instance. */
    private List<String> effects(String name) {
        return sample(name).effectsAt(app);
    }

    private JsonNode entry(String name) {
        return listed.stream()
                .filter(entry -> nameOf(entry).equals(name) && !entry.has("step"))
                .findFirst()
                .orElseThrow();
    }

    private String stateOf(String name) {
        return sample(name).status(app, "GET").json().path("state").asString();
    }

    private void awaitState(String name, String state) {
        await().alias(name).pollDelay(Duration.ZERO).until(() -> stateOf(name), state::equals);
    }

    private void assertBound(String name) {
        assertThat(sample(name).changed().at(app).outcome()).as(name).isEqualTo("422 key_reused");
    }

    /** The key is bound to its request, which gets that outcome and has no effect. */
    private Reply repeat(String name, String outcome) {
        assertBound(name);
        Reply reply = sample(name).at(app).send();
        assertThat(reply.outcome()).as(name).isEqualTo(outcome);
        assertThat(effects(name)).as(name).isEmpty();
        return reply;
    }

    /** The key is bound to its request, which succeeds and is then replayed. Returns its answer. */
    private String resume(String name) {
        assertBound(name);
        Reply reply = sample(name).at(app).onceEnded();
        assertThat(reply.status()).as(() -> name + " " + reply.text()).isEqualTo(200);
        assertThat(sample(name).at(app).send().text()).isEqualTo(reply.text());
        return reply.text();
    }

    private void assertPlacesItsOrder(String name) {
        assertThat(sample(name).at(app).send().text()).as(name).startsWith("new ");
        assertThat(effects(name)).containsExactly("order " + sample(name).derivedKey());
    }

    private void assertCancelled(String name) {
        Reply reply = sample(name).at(app).send();
        assertThat(List.of(reply.outcome(), reply.json().path("state").asString(), stateOf(name)))
                .as(name)
                .containsExactly("409 duplicate", "cancelled", "cancelled");
    }

    /** The steps before that one have their old results, and the others are called once. */
    private void assertGoesOn(String name, int round, String from) {
        assertThat(resume(name)).as(name).isEqualTo(receipt(sample(name), round, from));
        assertThat(effects(name)).as(name).containsExactly(calls(sample(name), round, from));
    }

    private void assertIsFinished(String name, String from) {
        awaitState(name, "done");
        assertThat(effects(name)).as(name).containsExactly(calls(sample(name), 1, from));
        assertGoesOn(name, 1, from);
    }

    private void assertWaitsForResult(String name, String step) {
        repeat(name, "409 outcome_unknown");
        JsonNode entry = sample(name).step(app, step);
        assertThat(entry.get("derivedKey").asString()).isEqualTo(derivedKey(sample(name), step, 1));
        Sample.settle(app, entry, "done", "by hand");
        assertGoesOnByHand(name, step);
    }

    private void assertGoesOnByHand(String name, String step) {
        Sample sample = sample(name);
        assertThat(resume(name))
                .isEqualTo(receipt(sample, 1, "ship").replace("old " + derivedKey(sample, step, 1), "by hand"));
        assertThat(effects(name)).containsExactly(calls(sample, 1, "ship"));
    }

    private static Stream<String> steps(Sample sample) {
        Stream<String> lines = IntStream.range(0, sample.cart().lines()).mapToObj(line -> "line:" + line);
        return Stream.of(Stream.of("reserve"), lines, Stream.of("charge", "ship"))
                .flatMap(names -> names);
    }

    private static String receipt(Sample sample, int round, String from) {
        List<String> old = steps(sample).takeWhile(step -> !step.equals(from)).toList();
        return steps(sample)
                .map(step -> (old.contains(step) ? ",old " : ",new ") + derivedKey(sample, step, round))
                .reduce(sample.cart().item(), String::concat);
    }

    private static String[] calls(Sample sample, int round, String from) {
        return steps(sample)
                .dropWhile(step -> !step.equals(from))
                .map(step -> step + " " + derivedKey(sample, step, round))
                .toArray(String[]::new);
    }

    private static String undo(Sample sample, String step) {
        String key = derivedKey(sample, step, 1);
        return "undo " + step + " " + hex("undo", key) + " of old " + key;
    }

    /** As docs/formats.md has it. The old results, which hold their derived keys, show that their writer had the same. */
    private static String derivedKey(Sample sample, String step, int round) {
        byte[] name = digest("step", sample.type(), sample.type().equals("desk") ? "" : "ann", sample.key(), step);
        String first = hex("derived", Base64.getUrlEncoder().withoutPadding().encodeToString(name) + ".step");
        return round == 1 ? first : hex("round", first, Integer.toString(round));
    }

    private static String hex(String... texts) {
        return HexFormat.of().formatHex(digest(texts));
    }

    @SneakyThrows
    private static byte[] digest(String... texts) {
        MessageDigest sha = MessageDigest.getInstance("SHA-256");
        for (String text : texts) {
            sha.update(ByteBuffer.allocate(4).putInt(text.length()).array());
            sha.update(text.getBytes(UTF_16BE));
        }
        return Arrays.copyOf(sha.digest(), 16);
    }
}
