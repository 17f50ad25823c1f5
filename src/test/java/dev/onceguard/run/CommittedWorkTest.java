package dev.onceguard.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.RefusalCode;
import dev.onceguard.engine.Engine;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.SharedRedis;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.transaction.support.TransactionTemplate;

@ParameterizedClass
@ValueSource(strings = {"redis", "jdbc"})
@ExtendWith(OutputCaptureExtension.class)
class CommittedWorkTest {
    private static Database database;
    private static App app;

    @Parameter
    String store;

    private final Job job = Job.create();

    @BeforeParameterizedClassInvocation
    static void start(String store) {
        database = LedgerApp.database("h2");
        app = App.start(CommittedWorkApp.class, database.with(SharedRedis.property(), "onceguard.store=" + store));
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        app.close();
        database.close();
    }

    @ParameterizedTest
    @CsvSource({
        "/checked, 500, 409 outcome_unknown, 1",
        "/checked-rerun, 500, 500, 3",
        "/rolls-back, 500, 500, 0",
        "/declined, 402, 402, 3",
        "/audited, 500, 409 outcome_unknown, 1",
        "/after-commit, 400 key_missing, 409 outcome_unknown, 1",
        "/after-a-services-commit, 400 key_missing, 409 outcome_unknown, 1",
        "/after-a-futures-commit, 500, 409 outcome_unknown, 1",
        "/after-another-threads-commit, 500, 409 outcome_unknown, 1",
        "/beside-an-unrelated-commit, 500, 500, 3",
        "/large-error, 500, 500, 3"
    })
    void aFailureFreesTheKeyUnlessItHidesACommit(String path, String first, String retries, int rows) {
        Call call = job.at(app, path);
        assertThat(List.of(call.outcome(), call.outcome(), call.outcome())).containsExactly(first, retries, retries);
        assertThat(LedgerApp.rows(database, job)).hasSize(rows);
    }

    @ParameterizedTest(name = "the caller commits {0}")
    @ValueSource(booleans = {true, false})
    void aCheckedExceptionInsideTheCallersTransactionWaitsForItsEnd(boolean commits) {
        CommittedWorkApp.Rows rows = app.bean(CommittedWorkApp.Rows.class);
        app.bean(TransactionTemplate.class).executeWithoutResult(status -> {
            assertThatThrownBy(() -> rows.fail(job.id, new IOException())).isInstanceOf(IOException.class);
            if (!commits) {
                status.setRollbackOnly();
            }
        });
        assertThatThrownBy(() -> rows.fail(job.id, new IllegalStateException("ran")))
                .hasMessage(commits ? RefusalCode.OUTCOME_UNKNOWN.description() : "ran");
        assertThat(LedgerApp.rows(database, job)).hasSize(commits ? 1 : 0);
    }

    @Test
    void startUpWarnsOfAnExceptionThatCommits(CapturedOutput log) {
        assertThat(log.getAll())
                .contains("CommittedWorkApp.checked declares java.io.IOException", "rollbackFor = IOException.class")
                .doesNotContain("CommittedWorkApp.rollsBack declares");
    }

    @Test
    void aMeterThatThrowsDoesNotKeepARunFromEnding() {
        AtomicBoolean broken = new AtomicBoolean(true);
        Runnable meter = () -> {
            if (broken.get()) {
                throw new LinkageError("a broken meter");
            }
        };
        app.bean(GuardEvents.class).add(new GuardEvents.Listener() {
            @Override
            public void countedOperation(String type, String outcome) {}

            @Override
            public void counted(String type, String outcome) {
                meter.run();
            }

            @Override
            public void countedStep(String type, String outcome) {}

            @Override
            public Runnable startTimer(String step) {
                return meter;
            }

            @Override
            public void leaseLost() {}
        });
        Call call = job.at(app, "/fine");
        assertThat(List.of(call.outcome(), call.outcome())).containsExactly("200", "200 replay");
        assertThat(app.bean(Engine.class).isIdle()).isTrue();
        broken.set(false);
    }
}
