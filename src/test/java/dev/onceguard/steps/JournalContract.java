package dev.onceguard.steps;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.onceguard.IdempotencyException;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.OnCrash;
import dev.onceguard.Operation;
import dev.onceguard.RefusalCode;
import dev.onceguard.Step;
import dev.onceguard.TokenGenerator;
import dev.onceguard.record.EntryLog;
import dev.onceguard.service.orders.PaymentProvider.Charge;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Together;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import tools.jackson.databind.JsonNode;

/** What an operation's journal does on every store. */
@ExtendWith(OutputCaptureExtension.class)
abstract class JournalContract extends StepsContract {
    static final Duration PAST_LEASE = Duration.ofSeconds(31);

    StoredOperation stored() {
        return new StoredOperation(app, "pay", job.id);
    }

    Operation pay() {
        return Operation.of("pay", job.id).withOnCrash(OnCrash.RERUN);
    }

    /** Returns what the work returned, the refusal's code, or what else was thrown. */
    Object run(Operation operation, Callable<String> work) {
        try {
            return app.bean(IdempotencyGuard.class)
                    .run(operation, String.class, attempt -> work.call())
                    .value();
        } catch (IdempotencyException e) {
            return e.code();
        } catch (Exception e) {
            return e;
        }
    }

    String step(String name, Job effect, String script) {
        return steps.run(Step.of(name, String.class), attempt -> name + effect.run(script));
    }

    @Test
    void anOperationThatStopsHalfwayIsListedLoggedOnceAndKeptLongAfterItsRetention(CapturedOutput log) {
        double before = stored().counted("unfinished");
        Operation brief = pay().withRetention(Duration.ofSeconds(30));
        for (int i = 0; i < 2; i++) {
            run(
                    brief,
                    () -> steps.run(CHARGE, attempt -> provider(attempt, null)).id()
                            + Job.create().run("fail"));
            stored().age(Duration.ofDays(14));
        }
        JsonNode listed = stored().listedIn("unfinished").get(0);
        assertThat(Stream.of("/state", "/attempt", "/failure", "/steps/0/state", "/steps/0/derivedKey")
                        .map(path -> listed.at(path).asString()))
                .containsExactly(
                        "unfinished",
                        "2",
                        "java.lang.IllegalStateException",
                        "done",
                        attempts.get(0).derivedKey());
        assertThat(stored().counted("unfinished")).isEqualTo(before + 1);
        assertThat(log.getAll())
                .containsOnlyOnce(
                        "is unfinished. It is listed as " + stored().id().name())
                .doesNotContain(job.id);

        assertThat(run(brief, () -> steps.run(CHARGE, attempt -> provider(attempt, null))
                        .id()))
                .isInstanceOf(String.class);
        assertThat(attempts).hasSize(1);
        assertThat(stored().isFinal()).isTrue();
        assertThat(stored().slot().life()).isLessThanOrEqualTo(30_000);
    }

    @Test
    void aResultIsStoredThoughSlowCodeFollowsIt() {
        assertThat(run(pay(), () -> {
                    String charge = step("charge", job, "");
                    await().until(stored()::steps, List.of("charge done")::equals);
                    return charge;
                }))
                .isEqualTo("charge1");
    }

    @Test
    void aTokensOperationGoesOnAfterARerunHoweverLateItsClientReturns() {
        String token = app.bean(TokenGenerator.class).generatorToken("pay").token();
        Operation operation = Operation.ofToken("pay", token).withNoRetryFor(List.of(UncheckedIOException.class));
        StoredOperation stored = new StoredOperation(app, "pay", token);
        run(operation, () -> step("charge", job, "") + Job.create().run("timeout"));
        assertThat(stored.listed()).containsExactly("inDoubt in_doubt");
        JsonNode entry = stored.listedIn("inDoubt").get(0);
        assertThat(entry.get("id").asString()).doesNotContain(token.substring(4));
        assertThat(stored.post(entry, "rerun")).isEqualTo("200");
        stored.age(Duration.ofDays(2));
        assertThat(run(operation, () -> step("charge", job, ""))).isEqualTo("charge1");
    }

    @Test
    void aTokenIsPutBackIfNoStepHadAnEffect() {
        String token = app.bean(TokenGenerator.class).generatorToken("pay").token();
        run(Operation.ofToken("pay", token), () -> steps.run(
                        CHARGE.withRetryFor(List.of(Declined.class)), attempt -> provider(attempt, new Declined()))
                .id());
        assertThat(new StoredOperation(app, "pay", token).slot()).isInstanceOf(Slot.Token.class);
    }

    @Test
    void anEmptyLookupIsBelievedOnlyAfterItsLag() {
        Step<Charge> step = CHARGE.withLookup(attempt -> Optional.empty(), Duration.ofMinutes(10));
        charge(step, 5, new SocketTimeoutException());
        stored().age(Duration.ofMinutes(9));
        assertThat(charge(step, 5, null)).isEqualTo(RefusalCode.IN_PROGRESS);
        stored().age(Duration.ofMinutes(1));
        assertThat(charge(step, 5, new SocketTimeoutException())).isInstanceOf(SocketTimeoutException.class);
        assertThat(charge(step, 5, null)).as("it counts from the last call").isEqualTo(RefusalCode.IN_PROGRESS);
        Charge late = new Charge("booked late", BigDecimal.ONE, "");
        assertThat(charge(CHARGE.withLookup(attempt -> Optional.of(late), Duration.ofMinutes(10)), 5, null))
                .isEqualTo(late);
        assertThat(attempts).hasSize(2);
    }

    @Tag("full")
    @Test
    void aLookupThatStartedTooEarlyIsNotBelievedHoweverLongItTakes() {
        Step<Charge> step = CHARGE.withLookup(
                attempt -> {
                    Job.create().run("linger");
                    return Optional.empty();
                },
                Duration.ofMillis(1900));
        charge(step, 5, new SocketTimeoutException());
        assertThat(charge(step, 5, null)).isEqualTo(RefusalCode.IN_PROGRESS);
    }

    @Test
    void theLagOfACallThatNeverEndedCountsFromTheLapse() {
        Step<String> step =
                Step.of("charge", String.class).withLookup(attempt -> Optional.empty(), Duration.ofMinutes(1));
        CompletableFuture<Object> paused = pause(() -> steps.run(step, attempt -> "charge" + job.run("wait fail")));
        stored().age(Duration.ofSeconds(80));
        assertThat(run(pay(), () -> steps.run(step, attempt -> "again"))).isEqualTo(RefusalCode.IN_PROGRESS);
        stored().age(Duration.ofSeconds(10));
        assertThat(run(pay(), () -> steps.run(step, attempt -> "again"))).isEqualTo("again");
        job.open();
        paused.join();
    }

    /** Starts a try, and returns once it waits for the job to be opened. */
    CompletableFuture<Object> pause(Callable<String> work) {
        CompletableFuture<Object> paused = Together.background(() -> run(pay(), work));
        await().pollInterval(Duration.ofMillis(5)).until(() -> job.runs() == 1);
        return paused;
    }

    @Test
    void aStepIsCalledAgainOnlyWithinTheRetentionFromItsFirstCall() {
        Step<Charge> step = CHARGE.withOnCrash(OnCrash.RERUN);
        for (int i = 0; i < 2; i++) {
            charge(step, 5, new SocketTimeoutException());
            stored().age(Duration.ofHours(13));
        }
        assertThat(charge(step, 5, null)).isEqualTo(RefusalCode.OUTCOME_UNKNOWN);
        assertThat(stored().listed()).containsExactly("inDoubt charge in_doubt", "unfinished unfinished");
        assertThat(attempts).hasSize(2);
    }

    @Test
    void aTryThatWasTakenOverSuppliesItsResultAndBeginsNoOtherStep() {
        Job save = Job.create();
        Callable<String> checkout = () -> step("charge", job, "wait") + step("save", save, "");
        CompletableFuture<Object> paused = pause(checkout);
        stored().age(PAST_LEASE);
        assertThat(stored().listed()).containsExactly("inDoubt lapsed", "inDoubt charge lapsed");
        assertThat(run(pay(), checkout)).isEqualTo(RefusalCode.OUTCOME_UNKNOWN);
        job.open();
        assertThat(List.of(paused.join(), save.runs())).containsExactly(RefusalCode.IN_PROGRESS, 0);
        assertThat(stored().listed()).containsExactly("unfinished unfinished");
        assertThat(run(pay(), checkout)).isEqualTo("charge1save1");
    }

    @ParameterizedTest(name = "after a try that ends with \"{0}\"")
    @ValueSource(strings = {"", "fail"})
    void aResultThatComesTooLateIsListed(String script) {
        Step<String> step = Step.of("charge", String.class).withLookup(attempt -> Optional.empty(), Duration.ZERO);
        CompletableFuture<Object> paused = pause(() -> steps.run(step, attempt -> "first" + job.run("wait")));
        stored().age(PAST_LEASE);
        run(pay(), () -> steps.run(step, attempt -> "second") + Job.create().run(script));
        job.open();
        paused.join();
        await().until(stored()::listed, listed -> listed.contains("inDoubt late"));
        JsonNode late = stored().listedIn("inDoubt").get(0);
        assertThat(late.at("/steps/0/step").asString()).isEqualTo("charge");
        assertThat(run(pay(), () -> steps.run(step, attempt -> "third") + 1)).isEqualTo("second1");
        assertThat(List.of(stored().post(late, "rerun"), stored().post(late, "close")))
                .containsExactly("400", "200");
        assertThat(stored().listed()).isEmpty();
    }

    @Test
    void aTryThatSucceedsWithoutAStepThatHadAnEffectIsListed() {
        double before = stored().counted("diverged");
        run(pay(), () -> step("fallback", job, "") + Job.create().run("fail"));
        assertThat(List.of(run(pay(), () -> "no step"), run(pay(), () -> "not run")))
                .containsOnly("no step");
        assertThat(stored().listed()).containsExactly("unfinished diverged");
        assertThat(stored().counted("diverged")).isEqualTo(before + 1);

        assertThat(stored().post(stored().shown(), "close")).isEqualTo("200");
        assertThat(stored().isFinal()).isTrue();
        assertThat(run(pay(), () -> "not run")).isEqualTo("no step");
    }

    @Test
    void aStepThatIsStillInDoubtKeepsADoneOperationListedUntilItIsSettled() {
        run(pay(), () -> catchThrowable(() -> step("notify", job, "timeout")).getMessage());
        assertThat(stored().listed()).containsExactly("inDoubt notify in_doubt", "unfinished done");
        assertThat(settle("rerun", null)).isEqualTo("200");
        assertThat(stored().isFinal()).isTrue();
        assertThat(run(pay(), () -> "not run")).asString().contains("time out");
    }

    record Gained(String id, BigDecimal amount, String note, long fee, List<String> tags) {}

    record Lost(String id) {}

    record Renamed(String id, BigDecimal total, String note) {}

    @Test
    void aResultSurvivesAClassThatHasGainedOrLostMembersButNotBoth() {
        Charge first = (Charge) charge(CHARGE, 5, null);
        Function<Class<?>, Object> readAs =
                type -> attempt(5, () -> steps.run(Step.of("charge", type), attempt -> null));
        assertThat(Stream.of(Gained.class, Lost.class, Renamed.class, int.class).map(readAs))
                .containsExactly(
                        new Gained(first.id(), first.amount(), null, 0, null),
                        new Lost(first.id()),
                        RefusalCode.OUTCOME_UNKNOWN,
                        RefusalCode.OUTCOME_UNKNOWN);
        assertThat(stored().listed()).contains("inDoubt charge needs_result");
        assertThat(settle("rerun", null)).as("a done step never runs again").isEqualTo("400");
        assertThat(settle("done", "1")).isEqualTo("200");
        assertThat(stored().post(stored().shown().at("/steps/0"), "rerun"))
                .as("nor after a result was given")
                .isEqualTo("400");
    }

    @Test
    void aResultThatWasTooLargeIsListedAndALookupSuppliesIt() {
        Step<String> large = Step.of("large", String.class);
        Function<Step<String>, Object> call =
                step -> attempt(5, () -> steps.run(step, attempt -> "x".repeat(9000 * job.run(""))));
        assertThat(call.apply(large)).isEqualTo("x".repeat(9000));
        assertThat(stored().listed()).contains("inDoubt large needs_result");
        assertThat(Stream.of(large, large.withLookup(attempt -> Optional.empty()))
                        .map(call))
                .containsOnly(RefusalCode.OUTCOME_UNKNOWN);
        assertThat(Stream.of(large.withLookup(attempt -> Optional.of("found")), large)
                        .map(call))
                .containsOnly("found");
        assertThat(job.runs()).isOne();
    }

    /** Every tenth result is large enough for a page of its own. */
    private String manySteps() {
        return IntStream.range(0, 100)
                .mapToObj(i -> steps.run(Step.of("line:" + i, String.class), attempt -> (job.run("") + ",")
                        .repeat(i % 10 == 0 ? 1000 : 1)))
                .collect(Collectors.joining());
    }

    private List<RecordId> pages() {
        EntryLog entries = stored().record().entries();
        return Stream.concat(
                        entries.pages().stream(),
                        entries.all().stream()
                                .map(entry -> entry.result().page())
                                .filter(Objects::nonNull))
                .map(RecordId::ofPage)
                .toList();
    }

    @Test
    void aLargeJournalStaysSmallAndItsPagesLastAsLongAsItDoes() {
        Object first = attempt(5, this::manySteps);
        List<RecordId> pages = pages();
        assertThat(pages).hasSizeGreaterThan(11);
        assertThat(((Slot.Row) stored().slot()).body()).hasSizeLessThan(4096);

        Operation lasting = pay().withFingerprint(5).withRetention(Duration.ofDays(100));
        run(lasting, () -> manySteps() + Job.create().run("fail"));
        assertThat(pages)
                .allMatch(page -> stored().slot(page).life() > stored().slot().life());

        assertThat(run(lasting, () -> String.valueOf(manySteps().equals(first))))
                .isEqualTo("true");
        assertThat(job.runs()).isEqualTo(100);
        await().until(() -> pages.stream().map(stored()::slot).allMatch(Slot.EMPTY::equals));
    }

    @ParameterizedTest
    @CsvSource({"0, unfinished unreadable", "5, inDoubt line:20 needs_result"})
    void aMissingPageHoldsTheOperationAndListsIt(int page, String listed) {
        attempt(5, this::manySteps);
        stored().change(pages().get(page), seen -> Slot.EMPTY);
        assertThat(attempt(5, this::manySteps)).isEqualTo(RefusalCode.OUTCOME_UNKNOWN);
        assertThat(stored().listed()).contains(listed);
        assertThat(job.runs()).isEqualTo(100);
    }

    @ParameterizedTest(name = "{0} bytes short")
    @ValueSource(ints = {1, 60, Integer.MAX_VALUE})
    void aTruncatedJournalIsHeldAndListed(int missing) {
        charge(CHARGE, 5, null);
        stored().change(
                        stored().id(),
                        seen -> seen.withBody(Arrays.copyOf(seen.body(), Math.max(0, seen.body().length - missing))));
        assertThat(charge(CHARGE, 5, null)).isEqualTo(RefusalCode.OUTCOME_UNKNOWN);
        assertThat(stored().listed()).containsExactly("unfinished unreadable");
        if (missing < Integer.MAX_VALUE) {
            JsonNode entry = stored().listedIn("unfinished").get(0);
            assertThat(List.of(stored().post(entry, "close"), stored().post(entry, "close_unsettled")))
                    .containsExactly("400", "200");
            assertThat(charge(CHARGE, 5, null)).isEqualTo(RefusalCode.DUPLICATE);
        }
        assertThat(attempts).hasSize(1);
    }

    @Test
    void aKeptServerErrorOverAnEffectIsListed() {
        Call call = job.at(app, "/kept");

        assertThat(List.of(call.outcome(), call.outcome())).containsExactly("502", "502 replay");
        assertThat(stored().listed()).containsExactly("unfinished kept_failure");
    }

    @Test
    void aTryThatFallsBackFromADoneStepWhoseResultItCannotReadHasDiverged() {
        run(pay(), () -> step("charge", job, "") + Job.create().run("fail"));

        run(
                pay(),
                () -> catchThrowable(() -> steps.run(Step.of("charge", Charge.class), attempt -> null))
                        + step("fallback", job, ""));

        assertThat(stored().listed()).containsExactly("unfinished diverged");
    }

    @Test
    void anOperationThatIsClosedBarsItsKeyForAsLongAsItWouldHaveLasted() {
        run(pay(), () -> step("charge", job, "") + Job.create().run("fail"));

        assertThat(stored().post(stored().shown(), "close")).isEqualTo("200");

        assertThat(run(pay(), () -> "not run")).isEqualTo(RefusalCode.DUPLICATE);
        assertThat(Duration.ofMillis(stored().slot().life())).isGreaterThan(Duration.ofDays(29));
    }
}
