package dev.onceguard.steps;

import static dev.onceguard.steps.StoredOperation.ENDPOINT;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.onceguard.Attempt;
import dev.onceguard.DoubtResolver;
import dev.onceguard.FailureClassifier;
import dev.onceguard.IdempotencyException;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.Operation;
import dev.onceguard.RefusalCode;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Together;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What steps do on every store, under {@link IdempotencyGuard} and on a bean method. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class StepsContract {
    record Charge(String id, BigDecimal amount, String note) {}

    static class Declined extends Exception {}

    @RestController
    @RequiredArgsConstructor
    static class Handlers {
        private final Steps steps;

        @Idempotent(value = "pay", replayFor = "5xx")
        @PostMapping("/kept")
        public ResponseEntity<String> kept() {
            steps.runWithoutResult(Step.of("charge"), attempt -> {});
            return ResponseEntity.status(502).body("no order");
        }
    }

    @EnableAutoConfiguration
    @Import(Handlers.class)
    @RequiredArgsConstructor
    static class Application {
        private final Steps steps;

        /** Neither of these may be asked about a step. */
        @Bean
        static DoubtResolver rerunsEverything() {
            return doubt -> DoubtResolver.Resolution.RERUN;
        }

        @Bean
        static FailureClassifier chargesAreFailures() {
            return (type, value) -> value instanceof Charge;
        }

        @Idempotent(value = "listener", key = "#job?.id", required = false)
        public String listen(Job job, Job afterwards, String script) {
            String key = steps.run(
                    Step.of("send", String.class), attempt -> attempt.derivedKey() + (job == null ? 0 : job.run("")));
            afterwards.run(script);
            return key;
        }

        /** Says whether the step had a transaction. */
        @Idempotent(value = "optional", key = "#id", required = false)
        public boolean save(String id) {
            return steps.run(
                    Step.of("save", boolean.class).withTransactional(true),
                    attempt -> TransactionSynchronizationManager.isActualTransactionActive());
        }

        @Idempotent(value = "click", debounce = "1s")
        public void click(String id) {
            steps.runWithoutResult(Step.of("save"), attempt -> {});
        }
    }

    static final Step<Charge> CHARGE = Step.of("charge", Charge.class);

    App app;
    Steps steps;
    Job job;
    final List<Attempt> attempts = new ArrayList<>();

    abstract String[] store();

    @BeforeAll
    void start() {
        app = App.start(
                Application.class,
                Stream.concat(
                                Stream.of(
                                        "onceguard.key-prefix=" + UUID.randomUUID() + ":",
                                        "onceguard.store-timeout=20s",
                                        "onceguard.business-types=pay",
                                        "onceguard.limits.response-size=8KB",
                                        "management.endpoints.web.exposure.include=onceguard",
                                        "management.endpoint.onceguard.access=unrestricted"),
                                Stream.of(store()))
                        .toArray(String[]::new));
        steps = app.bean(Steps.class);
    }

    @AfterAll
    void stop() {
        app.close();
    }

    @BeforeEach
    void newJob() {
        job = Job.create();
        attempts.clear();
    }

    /** One try of an operation that always fails after its steps. Returns their result, or what they threw. */
    Object attempt(int amount, Callable<?> work) {
        AtomicReference<Object> result = new AtomicReference<>();
        Throwable thrown = catchThrowable(() -> app.bean(IdempotencyGuard.class)
                .run(Operation.of("pay", job.id).withFingerprint(amount), Void.class, attempt -> {
                    result.set(work.call());
                    throw new SQLException("the insert failed");
                }));
        if (thrown instanceof IdempotencyException refusal) {
            return refusal.code();
        }
        return thrown instanceof SQLException ? result.get() : thrown;
    }

    Object charge(Step<Charge> step, int amount, Throwable failure) {
        return attempt(amount, () -> steps.run(step, attempt -> provider(attempt, failure)));
    }

    @SneakyThrows
    Charge provider(Attempt attempt, Throwable failure) {
        attempts.add(attempt);
        if (failure != null) {
            throw failure;
        }
        return new Charge(UUID.randomUUID().toString(), new BigDecimal("1.50"), null);
    }

    @Test
    void aStepThatReturnedIsReplayedAndBindsTheKeyToItsRequest() {
        Object first = charge(CHARGE, 5, null);
        assertThat(first).isInstanceOf(Charge.class);
        assertThat(List.of(charge(CHARGE, 6, null), charge(CHARGE, 5, null), charge(CHARGE, 5, null)))
                .containsExactly(RefusalCode.KEY_REUSED, first, first);
        assertThat(attempts).hasSize(1);
    }

    @Test
    void resultsMayBeGenericNullOrNone() {
        Step<List<Charge>> many = Step.of("many", new ParameterizedTypeReference<>() {});
        Callable<?> work = () -> {
            steps.runWithoutResult(Step.of("none"), attempts::add);
            assertThat(steps.<String, RuntimeException>run(
                            Step.of("null", String.class), attempt -> job.run("") > 0 ? null : ""))
                    .isNull();
            return steps.run(many, attempt -> List.of(provider(attempt, null)));
        };
        assertThat(attempt(5, work)).isInstanceOf(List.class).isEqualTo(attempt(5, work));
        assertThat(job.runs()).isOne();
        assertThat(attempts).extracting(Attempt::derivedKey).hasSize(2).doesNotHaveDuplicates();
    }

    @Test
    void aFailureWithNoEffectRunsAgainAndBindsNothing() {
        Step<Charge> step = CHARGE.withRetryFor(List.of(Declined.class));
        Exception declined = new IOException(new Declined());
        assertThat(charge(step, 5, declined)).isSameAs(declined);
        assertThat(charge(step, 6, null)).isInstanceOf(Charge.class);
        assertThat(attempts).hasSize(2).containsOnly(attempts.get(0));
    }

    @Test
    void anErrorIsNeverAFailureWithNoEffect() {
        Step<Charge> step = CHARGE.withRetryFor(List.of(Throwable.class));
        charge(step, 5, new LinkageError());
        assertThat(charge(step, 5, null)).isEqualTo(RefusalCode.OUTCOME_UNKNOWN);
    }

    @Test
    void aTimeoutInsideAStepIsForItsLookupAndDoesNotHoldTheOperation() {
        Step<Integer> step = Step.of("async", int.class).withLookup(attempt -> Optional.of(7));
        attempt(
                5,
                () -> steps.run(step, attempt -> new CompletableFuture<Integer>()
                        .orTimeout(1, MILLISECONDS)
                        .join()));
        assertThat(attempt(5, () -> steps.run(step, attempt -> 1))).isEqualTo(7);
    }

    @Test
    void aLookupGivesTheResultOrLeavesItUnknown() {
        Charge found = new Charge("found", BigDecimal.ONE, "");
        Step<Charge> silent = CHARGE.withOnCrash(OnCrash.RERUN)
                .withLookup(attempt -> Optional.of(provider(attempt, new IOException())));
        charge(silent, 5, new SocketTimeoutException());

        assertThat(List.of(
                        charge(silent, 5, null),
                        charge(silent, 6, null),
                        charge(CHARGE.withLookup(attempt -> Optional.of(found)), 5, null),
                        charge(silent, 5, null)))
                .containsExactly(RefusalCode.OUTCOME_UNKNOWN, RefusalCode.KEY_REUSED, found, found);
        assertThat(attempts)
                .as("the charge, then one lookup")
                .extracting(Attempt::derivedKey)
                .hasSize(2)
                .containsOnly(attempts.get(0).derivedKey());
    }

    @Test
    void aLookupThatFindsAStepWithNoResultSkipsIt() {
        Step<String> step = Step.of("publish", String.class).withLookup(attempt -> Optional.of("message 7"));
        for (String script : List.of("fail", "", "")) {
            attempt(5, () -> {
                steps.runWithoutResult(step, attempt -> job.run(script));
                return attempts.add(null);
            });
        }
        assertThat(List.of(job.runs(), attempts.size())).containsExactly(1, 2);
    }

    @ParameterizedTest(name = "by an empty lookup {0}")
    @ValueSource(booleans = {true, false})
    void aStepInDoubtRunsAgainWithItsKeyAndStaysBoundThroughADecline(boolean lookup) {
        Step<Charge> step = (lookup
                        ? CHARGE.withLookup(attempt -> Optional.empty(), Duration.ZERO)
                        : CHARGE.withOnCrash(OnCrash.RERUN))
                .withRetryFor(List.of(Declined.class));
        charge(step, 5, new SocketTimeoutException());
        assertThat(charge(step, 6, null)).isEqualTo(RefusalCode.KEY_REUSED);
        assertThat(charge(step, 5, new Declined())).isInstanceOf(Declined.class);
        assertThat(charge(step, 6, null))
                .as("the first try may still have charged")
                .isEqualTo(RefusalCode.KEY_REUSED);
        assertThat(charge(step, 5, null)).isInstanceOf(Charge.class);

        String key = attempts.get(0).derivedKey();
        assertThat(attempts).containsExactly(new Attempt(1, key), new Attempt(2, key), new Attempt(3, key));
    }

    JsonNode listed() {
        return app.get(ENDPOINT)
                .send()
                .json()
                .get("inDoubt")
                .valueStream()
                .filter(run -> run.path("key").asString("").equals(job.id) && run.has("step"))
                .findFirst()
                .orElseThrow();
    }

    String settle(String resolution, String result) {
        Map<String, String> body =
                result == null ? Map.of("resolution", resolution) : Map.of("resolution", resolution, "result", result);
        return app.post(ENDPOINT + "/" + listed().get("id").asString())
                .json(JsonMapper.shared().writeValueAsString(body))
                .outcome();
    }

    @Test
    void withNeitherAnOperatorSeesTheStepAndSettlesItWithAResult() {
        charge(CHARGE, 5, new SocketTimeoutException());
        assertThat(charge(CHARGE, 5, null)).isEqualTo(RefusalCode.OUTCOME_UNKNOWN);
        JsonNode step = listed();
        assertThat(List.of(step.get("step").asString(), step.get("derivedKey").asString()))
                .containsExactly("charge", attempts.get(0).derivedKey());
        assertThat(app.get(ENDPOINT + "?type=pay&step=charge&key=" + job.id)
                        .send()
                        .json()
                        .get("id"))
                .isEqualTo(step.get("id"));

        assertThat(Stream.of("{\"id\":", "", "{} {}", "[".repeat(300), "\"" + "x".repeat(8192) + "\""))
                .extracting(result -> settle("done", result))
                .containsOnly("400");
        assertThat(settle("rerun", "{}")).isEqualTo("400");
        assertThat(settle("done", null)).isEqualTo("400");
        assertThat(listed().get("state").asString()).isEqualTo("in_doubt");

        assertThat(settle("done", "{ \"amount\": 1.5e1, \"note\": null, \"id\": \"ch_\\u0031\" }"))
                .isEqualTo("200");
        assertThat(charge(CHARGE, 5, null)).isEqualTo(new Charge("ch_1", new BigDecimal("1.5e1"), null));
        assertThat(attempts).hasSize(1);
    }

    @Test
    void anOperatorMayPasteMoreMembersThanTheTypeHas() {
        charge(CHARGE, 5, new SocketTimeoutException());
        assertThat(settle("done", "{\"id\":\"ch_1\",\"amount\":\"7\",\"note\":null,\"livemode\":true}"))
                .isEqualTo("200");
        assertThat(charge(CHARGE, 5, null)).isEqualTo(new Charge("ch_1", new BigDecimal(7), null));
    }

    @Test
    void anOperatorsResultThatDoesNotFitIsNeverHandedOnAndIsListedAgain() {
        charge(CHARGE, 5, new SocketTimeoutException());
        assertThat(settle("done", "{\"chargeId\":\"misspelt\"}")).isEqualTo("200");
        assertThat(charge(CHARGE, 5, null)).isEqualTo(RefusalCode.OUTCOME_UNKNOWN);
        assertThat(listed().get("state").asString()).isEqualTo("needs_result");
        assertThat(settle("done", "{\"id\":\"ch_1\"}")).isEqualTo("200");
        assertThat(charge(CHARGE, 5, null)).isEqualTo(RefusalCode.OUTCOME_UNKNOWN);
        assertThat(listed().at("/history").valueStream().toList())
                .last()
                .asString()
                .contains("result_refused", "result.amount");
        assertThat(settle("done", "{\"id\":\"ch_1\",\"amount\":null,\"note\":null}"))
                .isEqualTo("200");
        assertThat(charge(CHARGE, 5, null)).isEqualTo(new Charge("ch_1", null, null));
        assertThat(attempts).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"done, 1", "rerun, 2"})
    void aStepWithNoResultIsSettledWithNone(String resolution, int runs) {
        Function<String, Object> notify = script -> attempt(5, () -> {
            steps.runWithoutResult(Step.of("notify"), attempt -> job.run(script));
            return "went on";
        });
        assertThat(notify.apply("fail")).isInstanceOf(IllegalStateException.class);
        assertThat(settle(resolution, null)).isEqualTo("200");
        assertThat(List.of(notify.apply(""), job.runs())).containsExactly("went on", runs);
    }

    @Test
    void aBeanMethodsStepIsRememberedAndWithNoKeyItSimplyRuns() {
        Application bean = app.bean(Application.class);
        assertThatThrownBy(() -> bean.listen(job, Job.create(), "fail")).hasMessage("asked to fail");
        assertThat(bean.listen(job, Job.create(), "")).endsWith("1");
        assertThat(bean.listen(null, Job.create(), "")).isNotEqualTo(bean.listen(null, Job.create(), ""));
        assertThat(app.bean(MeterRegistry.class)
                        .get("onceguard.steps")
                        .tag("type", "listener")
                        .counters())
                .extracting(counter -> counter.getId().getTags().size() + " "
                        + counter.getId().getTag("outcome") + " " + counter.count())
                .containsExactlyInAnyOrder("2 executed 1.0", "2 replayed 1.0");
    }

    @Test
    void eachMisuseIsAnErrorThatSaysSo() {
        Function<String, Integer> step = name -> steps.run(Step.of(name, int.class), attempt -> 1);
        assertThatThrownBy(() -> step.apply("a")).hasMessageContaining("No guarded work");
        assertThatThrownBy(() -> app.bean(Application.class).click(job.id)).hasMessageContaining("under debounce");
        assertThatThrownBy(() -> Step.of("a\nb")).hasMessageContaining("no control character");
        Map<String, Callable<?>> misuses = Map.of(
                "name of an earlier one", () -> step.apply("twice") + step.apply("twice"),
                "inside another step", () -> steps.run(Step.of("outer", int.class), attempt -> step.apply("inner")),
                "inside an open transaction",
                        () -> app.bean(TransactionTemplate.class).execute(status -> step.apply("b")),
                "on the work's own thread",
                        () -> Together.background(() -> step.apply("c")).join());
        misuses.forEach((words, misuse) -> {
            job = Job.create();
            assertThat((Throwable) attempt(5, misuse)).hasMessageContaining(words);
        });
    }
}
