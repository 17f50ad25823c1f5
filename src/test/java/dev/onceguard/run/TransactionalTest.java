package dev.onceguard.run;

import static dev.onceguard.run.LedgerApp.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.IdempotencyException;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import dev.onceguard.RefusalCode;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Together;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Transactional runs, on a pool of four connections. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class TransactionalTest {
    final Database database = LedgerApp.database(kind());
    final App app = App.start(
            LedgerApp.class, database.with("spring.datasource.hikari.maximum-pool-size=4", "onceguard.lease=1s"));
    Job job;

    String kind() {
        return "h2";
    }

    @BeforeEach
    void newJob() {
        job = Job.create();
    }

    @AfterAll
    void stop() {
        app.close();
        database.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/row", "/strict"})
    void aFailureRollsBackAndASuccessCommitsWithItsAnswerThroughHeartbeats(String path) {
        Call call = job.at(app, path);
        assertThat(List.of(
                        call.header("Script", "fail").outcome(),
                        call.header("Script", "error").outcome()))
                .containsOnly("500");

        CompletableFuture<Reply> first = job.begin(call, "");
        await().during(Duration.ofMillis(1300)).until(call::outcome, "409 in_progress"::equals);
        job.open();

        assertThat(first.join().outcome()).isEqualTo("201");
        assertThat(rows(database, job))
                .containsExactly(first.join().text())
                .containsExactly(call.send().text());
    }

    @ParameterizedTest
    @CsvSource({"refused, 402, 402, 0", "unrenderable, 500, 500, 0", "large, 200, 409 duplicate, 1"})
    void theRowStandsOnlyIfTheClientIsToldSo(String shape, String first, String second, int rows) {
        Call call = job.at(app, "/shape/" + shape);
        assertThat(List.of(call.outcome(), call.outcome())).containsExactly(first, second);
        assertThat(rows(database, job)).hasSize(rows);
    }

    @Test
    void sixtyFourRequestsOnFourConnectionsAllFinish() {
        assertThat(Together.run(64, i -> Job.create()
                        .at(app, "/row")
                        .header("Script", i % 8 == 0 ? "fail" : "go")
                        .outcome()))
                .containsOnly("201", "500")
                .filteredOn("201"::equals)
                .hasSize(56);
    }

    @Test
    void anOwnerThatLostItsRecordRollsBackAndSaysNothingOfItsRow() {
        CompletableFuture<Reply> first = job.begin(job.at(app, "/row"), "");
        database.sql()
                .sql("DELETE FROM onceguard_record WHERE id = ?")
                .param(LedgerApp.rowId("row", job.id))
                .update();
        Reply successor = job.at(app, "/row").send();
        job.open();

        assertThat(first.join().outcome()).isEqualTo("409 in_progress");
        assertThat(first.join().header("Location")).isNull();
        assertThat(rows(database, job)).containsExactly(successor.text());
    }

    @ParameterizedTest(name = "transactional {0}")
    @ValueSource(booleans = {true, false})
    void aDuplicateInsideTheCallersTransactionLeavesItAbleToCommit(boolean transactional) {
        IdempotencyGuard guard = app.bean(IdempotencyGuard.class);
        Operation operation = Operation.of("nested", job.id).withTransactional(transactional);
        guard.run(operation, int.class, attempt -> 1);

        app.bean(TransactionTemplate.class).executeWithoutResult(status -> {
            assertThat(guard.run(operation, int.class, attempt -> 2)).isEqualTo(new IdempotencyGuard.Result<>(1, true));
            app.bean(JdbcClient.class)
                    .sql("INSERT INTO effects VALUES (?, 'caller', 0)")
                    .param(job.id)
                    .update();
        });

        assertThat(rows(database, job)).containsExactly("caller");
    }

    @Test
    void aTransactionalCallCommitsAndRollsBackWithItsCaller() {
        Supplier<Boolean> call = () -> app.bean(IdempotencyGuard.class)
                .run(Operation.of("nested", job.id).withTransactional(true), int.class, attempt -> app.bean(
                                JdbcClient.class)
                        .sql("INSERT INTO effects VALUES (?, 'work', 1)")
                        .param(job.id)
                        .update())
                .replayed();
        for (boolean commit : List.of(false, true)) {
            app.bean(TransactionTemplate.class).executeWithoutResult(status -> {
                assertThat(List.of(call.get(), call.get())).containsExactly(false, true);
                if (!commit) {
                    status.setRollbackOnly();
                }
            });
        }
        assertThat(call.get()).isTrue();
        assertThat(rows(database, job)).hasSize(1);
    }

    @ParameterizedTest
    @EnumSource(names = {"DEFAULT", "READ_COMMITTED", "REPEATABLE_READ", "SERIALIZABLE"})
    void aCallAfterItsCallerHasReadCommitsOrNamesTheCure(Isolation isolation) {
        if (hidesNewerRows(isolation)) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> readThenInsertGuarded(isolation))
                    .withMessageContaining("READ COMMITTED");
            assertThat(rows(database, job)).isEmpty();
            readThenInsertGuarded(Isolation.READ_COMMITTED);
        } else {
            readThenInsertGuarded(isolation);
        }
        insertGuarded("fail");
        assertThat(rows(database, job)).hasSize(1);
    }

    /** Whether a transaction that has read cannot update a row that was written since. */
    boolean hidesNewerRows(Isolation isolation) {
        return isolation == Isolation.SERIALIZABLE;
    }

    private void readThenInsertGuarded(Isolation isolation) {
        TransactionTemplate caller = new TransactionTemplate(app.bean(PlatformTransactionManager.class));
        caller.setIsolationLevel(isolation.value());
        caller.executeWithoutResult(status -> {
            app.bean(JdbcClient.class)
                    .sql("SELECT COUNT(*) FROM effects")
                    .query()
                    .singleValue();
            insertGuarded("");
        });
    }

    @Test
    void aRecordThatCannotBeWrittenInTheCallersCommitIsARefusal() {
        Operation operation = Operation.of("refused", job.id).withTransactional(true);
        Runnable call = () ->
                app.bean(TransactionTemplate.class).executeWithoutResult(status -> insertGuarded(app, operation, ""));
        database.sql()
                .sql("ALTER TABLE onceguard_record ADD CONSTRAINT never_done CHECK (state <> 'F' OR id <> '"
                        + LedgerApp.rowId("refused", job.id) + "')")
                .update();
        try {
            assertThatThrownBy(call::run)
                    .isInstanceOfSatisfying(IdempotencyException.class, refusal -> assertThat(refusal.code())
                            .isEqualTo(RefusalCode.STORE_UNAVAILABLE));
        } finally {
            database.sql()
                    .sql("ALTER TABLE onceguard_record DROP CONSTRAINT never_done")
                    .update();
        }
        call.run();
        assertThat(job.runs()).isEqualTo(2);
        assertThat(rows(database, job)).hasSize(1);
    }

    @Test
    void failedWorkInAnAfterCommitListenerRollsBack() {
        app.bean(TransactionTemplate.class)
                .executeWithoutResult(status ->
                        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                            @Override
                            public void afterCompletion(int how) {
                                assertThatThrownBy(() -> insertGuarded("fail")).hasMessage("asked to fail");
                            }
                        }));
        assertThat(job.runs()).isOne();
        assertThat(rows(database, job)).isEmpty();
    }

    @Test
    void failedWorkInAPlainAfterCommitCallbackRollsBack() {
        app.bean(TransactionTemplate.class)
                .executeWithoutResult(status ->
                        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                            @Override
                            public void afterCommit() {
                                assertThatThrownBy(() -> insertGuarded("fail")).hasMessage("asked to fail");
                                insertGuarded("");
                            }
                        }));
        assertThat(rows(database, job)).hasSize(1);
    }

    @Test
    void workInABeforeCommitListenerTakesItsRecordAlong() {
        app.bean(TransactionTemplate.class)
                .executeWithoutResult(status ->
                        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                            @Override
                            public void beforeCommit(boolean readOnly) {
                                insertGuarded("");
                            }

                            @Override
                            public void afterCommit() {
                                assertThat(database.count(
                                                "SELECT COUNT(*) FROM onceguard_record WHERE id = ? AND state = 'F'",
                                                LedgerApp.rowId("listener", job.id)))
                                        .as("records that are done")
                                        .isOne();
                            }
                        }));
        assertThat(rows(database, job)).hasSize(1);
    }

    private void insertGuarded(String script) {
        insertGuarded(app, Operation.of("listener", job.id).withTransactional(true), script);
    }

    void insertGuarded(App on, Operation operation, String script) {
        on.bean(IdempotencyGuard.class)
                .run(
                        operation,
                        int.class,
                        attempt -> on.bean(JdbcClient.class)
                                        .sql("INSERT INTO effects VALUES (?, 'work', 1)")
                                        .param(job.id)
                                        .update()
                                + job.run(script));
    }
}
