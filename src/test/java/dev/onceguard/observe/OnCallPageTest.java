package dev.onceguard.observe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.IdempotencyException;
import dev.onceguard.engine.Engine;
import dev.onceguard.engine.Settlements;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Edit;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.Ownership;
import dev.onceguard.record.Payload;
import dev.onceguard.record.Settling;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.Submission;
import dev.onceguard.steps.StoredOperation;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.springframework.boot.test.system.CapturedOutput;

/** The jobs of whoever is on call, and of support. */
class OnCallPageTest extends PageCases {
    private final String unique = UUID.randomUUID().toString();
    private final AtomicLong starts = new AtomicLong(System.currentTimeMillis());

    private String key(TestInfo test) {
        return test.getTestMethod().orElseThrow().getName() + unique;
    }

    private StoredOperation inDoubt(String key) {
        assertThatThrownBy(() -> desk().charging(key)).isInstanceOf(IdempotencyException.class);
        return new StoredOperation(app, "charging", key);
    }

    private void background(StoredOperation stored, Duration after) {
        stored.age(after);
        app.bean(Engine.class).resumer.resume(stored.id());
    }

    private void openByKey(StoredOperation stored) {
        visit("?type=" + stored.type() + "&key=" + stored.key());
        awaitText("dialog dd", stored.key());
    }

    private void choose(String action) {
        await().until(() -> !browser.texts(action).isEmpty());
        press(action);
        awaitText("dialog .will", ".");
    }

    private void supply(String result) {
        choose(".timeline button.done");
        browser.clear("#result");
        browser.type("#result", result);
        press("#confirm");
    }

    @Test
    void aStalePageIsToldWhatAColleagueHasSaidAndKeepsItsText(TestInfo test) {
        StoredOperation stored = inDoubt(key(test));
        openByKey(stored);
        choose(".timeline button.done");
        browser.type("#result", "{\"id\":");

        app.bean(Engine.class)
                .settlements
                .settle(
                        app.bean(Engine.class).settlements.find(stored.id()),
                        found -> true,
                        (record, now) ->
                                Settling.stepFailed(record, record.steps().get(0), now),
                        new Settlements.Act(new Settlements.Actor("Omar", "omar"), "rerun", "charge"));
        browser.type("#result", "\"ch_1\",\"amount\":1}");
        press("#confirm");

        awaitText(".news", "Not carried out: it has changed");
        awaitText(".news", "charge: omar chose It had no effect");
        choose(".timeline button.done");
        assertThat(browser.evaluate("result.value").asString()).isEqualTo("{\"id\":\"ch_1\",\"amount\":1}");
    }

    @Test
    void aResultOutlastsTheBackgroundsTriesAndIsRefusedByItsMember(TestInfo test) {
        StoredOperation stored = inDoubt(key(test));
        openByKey(stored);
        choose(".timeline button.done");
        for (int tries = 0; tries < 3; tries++) {
            background(stored, Duration.ofMinutes(1));
        }
        press("dialog [data-text=cancel]");
        awaitText("dialog dd", "|4|");

        for (List<String> slip : List.of(
                List.of("{\"id\":\"ch_1\",\"amount\":12.90}", "result.amount"),
                List.of("{\"amount\":1290}", "result.id"),
                List.of("{\"id\":\"ch_1\",\"amuont\":1290}", "result.amount"))) {
            choose(".timeline button.done");
            background(stored, Duration.ofMinutes(1));
            browser.clear("#result");
            browser.type("#result", slip.get(0));
            press("#confirm");
            awaitText(".timeline h4", "charge done");
            background(stored, Duration.ofSeconds(1));
            awaitText(".timeline h4", "needs its result");
            await().until(() -> browser.texts(".history li:last-child code"), List.of(slip.get(1))::equals);
        }
        supply("{\"id\":\"ch_1\",\"amount\":1290,\"object\":\"charge\"}");
        awaitText(".timeline h4", "charge done");
        background(stored, Duration.ofSeconds(1));

        awaitText("#operation-title", "charging done");
        assertThat(desk().charging(stored.key())).isEqualTo(new OnCallApp.Charge("ch_1", 1290));
    }

    @Test
    void itSaysFirstThatAPaymentWhoseTimeHasRunOutWillBeRefundedAndThenThatItWas(TestInfo test) {
        StoredOperation stored = inDoubt(key(test));
        stored.age(Duration.ofHours(1));
        openByKey(stored);

        choose(".timeline button.done");
        awaitText(".will", "refunded");
        browser.type("#result", "{\"id\":\"ch_1\",\"amount\":1290}");
        press("#confirm");
        awaitText(".news", "carried out");
        background(stored, Duration.ofSeconds(1));

        awaitText("#operation-title", "cancelled");
        awaitText(".story h4", "charge undone");
        assertThat(browser.texts("dialog > dl dt")).doesNotContain("Derived key");
    }

    @Test
    void itSaysOnlyWhatIsSoWhenNoAnswerComes(TestInfo test, CapturedOutput log) {
        StoredOperation stored = inDoubt(key(test));
        openByKey(stored);
        choose(".timeline button.rerun");
        OnCallApp.MUTE.set(true);
        try {
            press("#confirm");
            awaitText(".news", "The outcome is unknown");
        } finally {
            OnCallApp.MUTE.set(false);
        }
        awaitText(".history", "olga chose It had no effect");
        assertThat(log.getAll())
                .contains("(olga) asks to resolve the record " + stored.id().name()
                        + " of charging, at its step charge, as rerun");

        browser.block("*key=*");
        try {
            awaitText("dialog .problem", "may be out of date");
            assertThat(browser.texts("dialog .actions button")).isEmpty();
        } finally {
            browser.block();
        }
        stored.change(stored.id(), row -> Slot.EMPTY);
        awaitText("#operation-title", "gone");
        assertThat(browser.texts("dialog .actions button")).isEmpty();
    }

    @Test
    void finishNowIsFollowedToItsOutcome(TestInfo test) {
        StoredOperation stored = new StoredOperation(app, "ordering", key(test));
        OnCallApp.DOWN.add(stored.key());
        assertThatThrownBy(() -> desk().ordering(stored.key())).isInstanceOf(IdempotencyException.class);
        OnCallApp.DOWN.remove(stored.key());
        openByKey(stored);

        choose("dialog .finish");
        press("#confirm");
        awaitText(".history", "olga chose Finish now");
        background(stored, Duration.ofSeconds(1));

        awaitText("#operation-title", "ordering done");
    }

    @Test
    void anUndoThatIsMadeByHandIsFollowedToItsOutcome(TestInfo test) {
        StoredOperation stored = new StoredOperation(app, "finishing", key(test));
        assertThatThrownBy(() -> desk().finishing(stored.key(), "card")).isInstanceOf(IdempotencyException.class);
        openByKey(stored);
        choose("dialog .undo");
        press("#confirm");

        choose(".timeline button.undone");
        press("#confirm");
        awaitText(".history", "olga chose I undo it by hand");
        background(stored, Duration.ofSeconds(1));

        awaitText("#operation-title", "cancelled");
        awaitText(".story h4", "charge undone");
    }

    @Test
    void anOutageIsOneJob() {
        List<StoredOperation> stuck = IntStream.range(0, 25)
                .mapToObj(i -> new StoredOperation(app, "ordering", unique + i))
                .toList();
        stuck.forEach(stored -> {
            OnCallApp.DOWN.add(stored.key());
            assertThatThrownBy(() -> desk().ordering(stored.key())).isInstanceOf(IdempotencyException.class);
        });
        visit("?type=ordering");
        awaitText("#status", "Not settled: 25");
        assertThat(browser.texts("#groups li"))
                .singleElement()
                .asString()
                .contains("25 in all", "ordering save: " + OnCallApp.Down.class.getName());
        OnCallApp.DOWN.clear();

        press("#groups button");
        choose("dialog .finish");
        awaitText(".count", "25 of the 25");
        press("#confirm");
        awaitText("#progress", "Sent 25 of 25. Carried out: 25.");
        stuck.forEach(stored -> background(stored, Duration.ofSeconds(1)));

        await().until(() -> browser.texts(".outcomes .badge.done").size() == 25);
        browser.screenshot(Path.of("target", "operator-outage.png"));
        awaitText("#background", "(0)");
    }

    private Claim plant(
            String type, String key, String caller, BiFunction<OperationRecord, Long, OperationRecord> change) {
        return StoredOperation.plant(
                app,
                key.contains(":")
                        ? Submission.ofToken(type, key, caller, Digest.NONE)
                        : Submission.ofKey(type, key, caller, Digest.NONE),
                starts.incrementAndGet(),
                change);
    }

    @Test
    void aSelectionOfPlainRunsInDoubtIsSettledAtOnceTokensToo() {
        for (String key : List.of("a", "b", "plain:" + "1".repeat(32), "plain:" + "2".repeat(32))) {
            plant("plain", key, "", Ownership::doubted);
        }
        visit("?type=plain");
        awaitText("#status", "Not settled: 4");

        IntStream.of(1, 3, 4).forEach(row -> browser.click("#person li:nth-child(" + row + ") input"));
        press("#selection button");
        choose("dialog .done");
        press("#confirm");

        await().until(() -> browser.texts(".outcomes .badge.done").size() == 3);
        await().until(() -> browser.texts("#person li code"), List.of("b")::equals);
    }

    @Test
    void theRareStatesAreSeenAndSettled() {
        StepEntry effect =
                new StepEntry("charge", StepEntry.State.DONE, Set.of(), 1, UUID.randomUUID(), 0, 0, Payload.NONE);
        plant(
                "rare",
                "diverged",
                "",
                (record, now) -> Ownership.completed(record.with(effect), Answer.NULL, false, step -> false, now));
        plant(
                "rare",
                "kept_failure",
                "",
                (record, now) -> Ownership.completed(record.with(effect), Answer.NULL, true, step -> true, now));
        plant("rare", "late", "", (record, now) -> Ownership.doubted(record.with(effect), now)
                .withPhase(OperationRecord.Phase.LATE));
        RecordId damaged = plant("rare", "unreadable", "", Ownership::doubted).id();
        new StoredOperation(app, "rare", "unreadable")
                .change(damaged, row -> row.withBody(Arrays.copyOf(row.body(), row.size() - 1))
                        .withVersion(1));

        for (String state : List.of("diverged", "kept_failure", "late", "unreadable")) {
            visit("?type=rare&state=" + state.toUpperCase(Locale.ROOT));
            awaitText("#status", "Not settled: 1,");
            assertThat(browser.texts("#person .badge." + state)).hasSize(1);
            press("#person li button");
            choose(state.equals("unreadable") ? "dialog .close_unsettled" : "dialog .close");
            if (state.equals("unreadable")) {
                browser.click("#sure");
            }
            press("#confirm");
            awaitText(".story .history", "olga chose Close");
            awaitText("#person", "(0)");
        }
    }

    @Test
    void supportFindsACustomerOnAPhoneAndAReloadKeepsTheSearch() {
        StepEntry refunded =
                new StepEntry("charge", StepEntry.State.UNDONE, Set.of(), 1, UUID.randomUUID(), 0, 0, Payload.NONE);
        RecordId undoing = plant("support", "yesterday", unique, (record, now) -> record.with(refunded)
                        .withPhase(OperationRecord.Phase.UNDOING))
                .id();
        app.bean(Engine.class)
                .records
                .change(Edit.of(undoing), found -> Ownership.released(found.record(), found.now()))
                .join();
        plant("support", "now", unique, (record, now) -> record);
        visit("?from=2020-01-01&lang=zh");
        browser.width(360);
        awaitText("#status", "未了结");

        browser.type("[name=caller]", unique.substring(3, 20).toUpperCase(Locale.ROOT) + ENTER);
        awaitText("#stories", "yesterday");
        browser.open(browser.evaluate("location.href").asString());

        awaitText("#stories", "已结束（1）");
        awaitText("#running", "now");
        assertThat(browser.evaluate("location.search").asString()).contains("from=2020-01-01T00%3A00");
        assertThat(browser.evaluate("document.querySelector('#stories bdi').offsetWidth")
                        .asInt())
                .isBetween(200, 360);
        browser.screenshot(Path.of("target", "operator-support.png"));
        press("#stories li button");
        awaitText(".story h4", "charge 已撤销");

        visit("?from=yesterday");
        awaitText("#problem", "a value for from");
    }
}
