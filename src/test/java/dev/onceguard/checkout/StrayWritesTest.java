package dev.onceguard.checkout;

import static dev.onceguard.OnCrash.RERUN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.steps.StoredOperation;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.RedisProcess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.dao.DataAccessException;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Checkouts that save their order in a way which no step answers for. Records are in Redis, and orders in PostgreSQL. */
@Tag("full")
class StrayWritesTest {
    private static final RedisProcess redis = new RedisProcess();
    private static final Database database = new Database("postgresql");
    private static final App app = App.start(
            Shop.class,
            database.with(
                    "onceguard.store=redis",
                    redis.property(),
                    "onceguard.status-path=/status",
                    "management.endpoints.web.exposure.include=onceguard",
                    "management.endpoint.onceguard.access=unrestricted"));
    private static final Set<String> charged = ConcurrentHashMap.newKeySet();

    private final Job job = Job.create();

    @ResponseStatus(HttpStatus.PAYMENT_REQUIRED)
    static final class Unconfirmed extends RuntimeException {}

    @EnableAutoConfiguration
    @RestController
    @RequiredArgsConstructor
    static class Shop {
        private final Steps steps;
        private final JdbcClient sql;
        private final PlatformTransactionManager manager;

        @Idempotent(value = "after", finishWithin = "1h")
        @PostMapping("/after")
        void savesAfterItsLastStep(@RequestHeader("Job") String job) {
            charge(job);
            if (Job.named(job).run("") == 1) {
                throw new IllegalStateException("The first try fails");
            }
            commitOrder(job);
        }

        @Idempotent(value = "between", finishWithin = "1h")
        @PostMapping("/between")
        void savesBetweenItsSteps(@RequestHeader("Job") String job) {
            savesAfterItsLastStep(job);
            steps.runWithoutResult(Step.of("mail"), attempt -> {});
        }

        @Idempotent(value = "late", finishWithin = "500ms")
        @PostMapping("/late")
        void savesTooLate(@RequestHeader("Job") String job) {
            savesAfterItsLastStep(job);
        }

        @Idempotent(value = "before", finishWithin = "1h", pendingFor = Unconfirmed.class)
        @PostMapping("/before/{then}")
        void savesBeforeItsLastStep(@RequestHeader("Job") String job, @PathVariable String then) {
            charge(job);
            commitOrder(job);
            if (then.equals("pending")) {
                throw new Unconfirmed();
            }
            steps.runWithoutResult(Step.of("mail").withOnCrash(RERUN), attempt -> Job.named(job)
                    .run(then));
        }

        @Idempotent(value = "stepless", finishWithin = "1h", pendingFor = Unconfirmed.class)
        @PostMapping("/stepless/{then}")
        void hasNoStep(@RequestHeader("Job") String job, @PathVariable String then) {
            if (then.equals("pending")) {
                commitOrder(job);
                throw new Unconfirmed();
            }
            insert(job);
            Job.named(job).run("timeout");
        }

        /** Its first try fails in a step, after a commit that it may repeat. */
        @Idempotent(value = "repeatable", finishWithin = "1h", onCrash = RERUN)
        @PostMapping("/repeatable")
        void saysThatItMayCommitAgain(@RequestHeader("Job") String job) {
            new TransactionTemplate(manager).executeWithoutResult(status -> {});
            mail(job);
        }

        @Idempotent(value = "reworded", finishWithin = "1h")
        @PostMapping("/reworded")
        ResponseEntity<Void> answersItsStepsTimeout(@RequestHeader("Job") String job) {
            try {
                mail(job);
            } catch (UncheckedIOException timeout) {
                return ResponseEntity.status(504).build();
            }
            return ResponseEntity.ok().build();
        }

        @Idempotent(value = "unwrapped", finishWithin = "1h")
        @PostMapping("/unwrapped")
        void throwsTheCauseOfItsStepsTimeout(@RequestHeader("Job") String job) throws IOException {
            try {
                mail(job);
            } catch (UncheckedIOException timeout) {
                throw timeout.getCause();
            }
        }

        private void mail(String job) {
            steps.runWithoutResult(Step.of("mail").withOnCrash(RERUN), attempt -> Job.named(job)
                    .run(attempt.number() == 1 ? "timeout" : ""));
        }

        @Idempotent(value = "apart", finishWithin = "1h")
        @PostMapping("/apart")
        void savesInAnotherTransaction(@RequestHeader("Job") String job) {
            charge(job);
            steps.runWithoutResult(Step.of("save").withTransactional(true), attempt -> {
                commitOrder(job);
                Job.named(job).run("fail");
            });
        }

        @Idempotent(value = "refused", finishWithin = "1h")
        @PostMapping("/refused")
        void hasItsOwnCommitRefused(@RequestHeader("Job") String job) {
            charge(job);
            steps.runWithoutResult(Step.of("save").withTransactional(true), attempt -> {
                commitOrder(job);
                sql.sql("INSERT INTO seats VALUES (1), (1)").update();
            });
        }

        @Idempotent(value = "caught", finishWithin = "2s")
        @PostMapping("/caught")
        void catchesAnError(@RequestHeader("Job") String job) {
            charge(job);
            steps.runWithoutResult(Step.of("save").withTransactional(true), attempt -> {
                insert(job);
                try {
                    insert(null);
                } catch (DataAccessException unimportant) {
                    // The order is meant to stand all the same.
                }
            });
        }

        private void charge(String job) {
            steps.runWithoutResult(
                    Step.of("charge").withOnCrash(RERUN).withUndo((nothing, attempt) -> charged.remove(job)),
                    attempt -> charged.add(job));
        }

        private void commitOrder(String job) {
            TransactionTemplate own = new TransactionTemplate(manager);
            own.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
            own.executeWithoutResult(status -> insert(job));
        }

        private void insert(String job) {
            sql.sql("INSERT INTO orders VALUES (?)").param(job).update();
        }
    }

    @BeforeAll
    static void start() {
        database.sql().sql("CREATE TABLE orders (job TEXT NOT NULL)").update();
        database.sql()
                .sql("CREATE TABLE seats (seat INT UNIQUE INITIALLY DEFERRED)")
                .update();
        // So that a short deadline does not pass while classes load.
        Job.create().at(app, "/after").send();
    }

    @AfterAll
    static void stop() {
        app.close();
        database.close();
        redis.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"after", "between"})
    void aReceiptDoesNotSaveTheOrderAgain(String type) {
        Call checkout = job.at(app, "/" + type);
        assertThat(checkout.outcome()).isEqualTo("409 in_progress");
        awaitState(type, "done");

        assertThat(checkout.outcome()).isEqualTo("409 duplicate");
        assertThat(orders()).isOne();
    }

    @Test
    void theSearchForUndosDoesNotSaveAnOrderThatIsRefunded() {
        job.at(app, "/late").send();
        awaitState("late", "cancelled");

        assertThat(charged).doesNotContain(job.id);
        assertThat(orders()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/apart", "/refused"})
    void aRollbackDoesNotHideACommitInsideTheStep(String path) {
        Call checkout = job.at(app, path);
        checkout.send();

        assertThat(checkout.onceEnded().outcome()).isEqualTo("409 outcome_unknown");
        assertThat(orders()).isOne();
    }

    @ParameterizedTest
    @CsvSource({
        "before, /before/fail, 409 in_progress",
        "before, /before/pending, 409 outcome_unknown",
        "stepless, /stepless/pending, 409 outcome_unknown",
        "stepless, /stepless/timeout, 500"
    })
    void anEffectOutsideAnyStepIsNotRepeated(String type, String path, String first) {
        Call checkout = job.at(app, path);
        assertThat(checkout.outcome()).isEqualTo(first);

        assertThat(checkout.outcome()).isEqualTo("409 outcome_unknown");
        awaitState(type, "in_doubt");
        assertThat(orders()).isOne();
    }

    @Test
    void anOperatorCanRefundWhatAStrayEffectHasLeftInDoubt() {
        job.at(app, "/before/pending").send();
        StoredOperation stored = new StoredOperation(app, "before", job.id);

        assertThat(stored.post(stored.shown(), "finish")).startsWith("400");
        assertThat(stored.post(stored.shown(), "undo")).isEqualTo("200");

        awaitState("before", "cancelled");
        assertThat(charged).doesNotContain(job.id);
        assertThat(orders()).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"repeatable", "reworded", "unwrapped"})
    void workWithNoStrayEffectIsStillFinished(String type) {
        assertThat(job.at(app, "/" + type).outcome()).isEqualTo("409 in_progress");

        awaitState(type, "done");
        assertThat(job.at(app, "/" + type).outcome()).isEqualTo("200");
    }

    @Test
    void aTransactionThatCannotCommitIsNoSuccess() {
        assertThat(job.at(app, "/caught").outcome()).isEqualTo("409 in_progress");
        awaitState("caught", "cancelled");

        assertThat(charged).doesNotContain(job.id);
        assertThat(orders()).isZero();
    }

    private void awaitState(String type, String state) {
        await().until(
                        () -> app.get("/status/" + type)
                                .key(job.id)
                                .send()
                                .json()
                                .path("state")
                                .asString(),
                        state::equals);
    }

    private long orders() {
        return database.count("SELECT COUNT(*) FROM orders WHERE job = '" + job.id + "'");
    }
}
