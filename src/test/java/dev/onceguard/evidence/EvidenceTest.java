package dev.onceguard.evidence;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import dev.onceguard.Operations;
import dev.onceguard.RefusalCode;
import dev.onceguard.TokenGenerator;
import dev.onceguard.run.LedgerApp;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.SharedRedis;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.web.server.ResponseStatusException;

/** A failure frees its key, unless there is evidence of an effect. Its answer tells the client which. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class EvidenceTest {
    private Callee callee;
    private Database database;
    private App app;
    private Job job;

    App startWith(String[] properties) {
        return App.start(ScriptedApps.Mvc.class, properties);
    }

    @BeforeAll
    void start() {
        callee = new Callee();
        database = LedgerApp.database("h2");
        String[] properties = database.with(
                SharedRedis.property(),
                "onceguard.store=redis",
                "callee=" + callee.url(),
                "logging.level.root=OFF",
                "onceguard.retry-for=" + Scripts.OutOfStock.class.getName(),
                "onceguard.routes[0].type=ruled",
                "onceguard.routes[0].paths=/ruled",
                "onceguard.routes[0].retry-for=java.lang.IllegalStateException");
        app = startWith(properties);
    }

    @BeforeEach
    void newJob() {
        job = Job.create();
    }

    @AfterAll
    void stop() {
        // The level is the whole JVM's, and a later test may read the log.
        app.bean(LoggingSystem.class).setLogLevel(LoggingSystem.ROOT_LOGGER_NAME, LogLevel.WARN);
        app.close();
        callee.close();
        database.close();
    }

    private static String marked(Call call, String script) {
        Reply reply = call.header("Script", script).send();
        return reply.outcome() + " " + reply.header("Idempotent-Outcome");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            commit throw                   | 500
            async:commit throw             | 500
            async:keyed:201 throw          | 500
            commit 503                     | 503
            post:stall                     | 504
            post:hang-up                   | 504
            post:504                       | 500
            post:502                       | 500
            reactor-timeout                | 500
            reactor:hang-up                | 500
            future-timeout                 | 500
            cancel                         | 500
            interrupt                      | 500
            sql-timeout                    | 500
            504                            | 504
            status:504                     | 504
            keyed:201 throw                | 500
            keyed:201 402                  | 402
            keyed:500                      | 500
            keyed:hang-up                  | 500
            step:read commit throw         | 500
            """)
    void evidenceOfAnEffectHoldsTheKey(String script, String status) {
        Call call = job.at(app, "/work");

        assertThat(marked(call, script)).isEqualTo(status + " unknown");
        assertThat(marked(call, "201")).isEqualTo("409 outcome_unknown null");
        assertThat(job.runs()).isOne();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /work      | throw                         | 500 failed
            /work      | 503                           | 503 failed
            /work      | bad-file                      | 500 failed
            /work      | read throw                    | 500 failed
            /work      | commit 402                    | 402 failed
            /work      | commit status:409             | 409 failed
            /form      | commit 200                    | 200 failed
            /work      | commit deny                   | 403 failed
            /work      | invalid                       | 400 failed
            /work      | derived:201 402               | 402 failed
            /work      | derived:201 throw             | 500 unknown
            /work      | nested:debounced:commit throw | 500 unknown
            /work      | connect                       | 504 failed
            /work      | get:stall                     | 504 failed
            /work      | sql-timeout-in-transaction    | 500 failed
            /work      | keyed:402                     | 500 failed
            /work      | commit out-of-stock           | 500 failed
            /retry-for | commit keyed:201 throw        | 500 failed
            /ruled     | commit throw                  | 500 failed
            /kept      | deny                          | 403 failed
            /work      | nested:throw                  | 500 failed
            /work      | nested:commit+keyed:201 throw | 500 unknown
            /work      | nested:post:hang-up           | 504 unknown
            /work      | step:commit throw             | 500 unknown
            /work      | step:post:hang-up             | 504 unknown
            /rerun     | commit post:hang-up           | 504 unknown
            /rerun     | 402                           | 402 failed
            /rerun     | throw                         | 500 null
            """)
    void anyOtherFailureFreesIt(String path, String script, String answer) {
        Call call = job.at(app, path);

        assertThat(marked(call, script)).isEqualTo(answer);
        assertThat(marked(call, "201")).isEqualTo("201 done");
        assertThat(marked(call, "201")).isEqualTo("201 replay null");
        assertThat(job.runs()).isEqualTo(2);
    }

    @Test
    void aTokenIsPutBackOnlyAfterACleanFailure() {
        Call call = job.withoutKey(app, "/token")
                .key(app.bean(TokenGenerator.class).generatorToken("work").token());

        assertThat(List.of(marked(call, "throw"), marked(call, "commit throw"), marked(call, "commit")))
                .containsExactly("500 failed", "500 unknown", "409 outcome_unknown null");
        assertThat(LedgerApp.rows(database, job)).hasSize(1);
    }

    @Test
    void aKeptErrorIsFinal() {
        Call call = job.at(app, "/kept");

        assertThat(List.of(marked(call, "commit 402"), marked(call, "201")))
                .containsExactly("402 done", "402 replay null");
    }

    @Test
    void aStepsCallCarriesItsDerivedKey() {
        Call call = job.at(app, "/work");

        assertThat(List.of(marked(call, "step:keyed:hang-up"), marked(call, "step:keyed:201")))
                .containsExactly("500 unknown", "201 done");
        assertThat(callee.bookings(job.id)).singleElement().asString().hasSize(32);
    }

    @ParameterizedTest
    @CsvSource({
        "step:keyed:201+keyed:201, 500, 1",
        "step:derived:201+keyed:201, 500, 1",
        "step:derived:201+derived:201, 201, 1",
        "held-step:keyed:201+keyed:201, 201, 2",
        "held-step:derived:201+keyed:201, 201, 2",
        "held-step:keyed:201+derived:201, 500, 1"
    })
    void onlyAStepThatIsNeverRepeatedMayMakeASecondKeyUp(String script, int status, int bookings) {
        Reply reply = job.at(app, "/work").header("Script", script).send();

        assertThat(reply.status()).isEqualTo(status);
        assertThat(callee.bookings(job.id)).hasSize(bookings);
    }

    @Test
    void plainCodeFollowsTheSameRule() {
        IdempotencyGuard guard = app.bean(IdempotencyGuard.class);
        Operation operation = Operation.of("plain", job.id);
        IdempotencyGuard.Work<Integer, RuntimeException> work =
                attempt -> app.bean(Scripts.class).play(job.id, "commit throw");

        assertThatThrownBy(
                        () -> guard.run(operation.withRetryFor(List.of(IllegalStateException.class)), int.class, work))
                .hasMessage("asked to fail");
        assertThatThrownBy(() -> guard.run(operation, int.class, work)).hasMessage("asked to fail");
        assertThatThrownBy(() -> guard.run(operation, int.class, work))
                .hasMessage(RefusalCode.OUTCOME_UNKNOWN.description());
    }

    @Test
    void plainCodesOwnNoFreesItsKeyAfterACommit() {
        for (int i = 0; i < 2; i++) {
            assertThatThrownBy(() -> app.bean(IdempotencyGuard.class)
                            .run(Operation.of("plain", job.id), int.class, attempt -> app.bean(Scripts.class)
                                    .play(job.id, "commit status:409")))
                    .isInstanceOf(ResponseStatusException.class);
        }
    }

    @ParameterizedTest(name = "after {0} bytes")
    @ValueSource(ints = {0, 100_000})
    void aClientThatLeavesDuringALargeAnswerGetsNoSecondRun(int read) throws IOException {
        try (Socket client = new Socket(InetAddress.getLoopbackAddress(), app.port())) {
            client.getOutputStream()
                    .write("POST /endless HTTP/1.1\r\nHost: x\r\nJob: %s\r\nIdempotency-Key: %s\r\n\r\n"
                            .formatted(job.id, job.id)
                            .getBytes(US_ASCII));
            await().pollInterval(Duration.ofMillis(5)).until(() -> job.runs() == 1);
            assertThat(client.getInputStream().readNBytes(read)).hasSize(read);
        }

        // Asked of the record, since a second run would answer without end.
        await().until(() -> app.bean(Operations.class)
                .status("work", null, job.id)
                .filter(status -> status.state() == Operations.State.RUNNING)
                .isEmpty());
        assertThat(app.bean(Operations.class).status("work", null, job.id)).isPresent();
        assertThat(job.at(app, "/endless").outcome()).isIn("409 outcome_unknown", "409 duplicate");
    }

    @Test
    void aPageOfAnotherOriginMayReadTheMarks() {
        Call call = job.at(app, "/work").header("Script", "201").header("Origin", "https://shop.example");

        assertThat(List.of(call.send(), call.send()))
                .map(reply -> reply.header("Access-Control-Expose-Headers"))
                .containsExactly("Idempotent-Outcome", "Idempotent-Replayed");
    }
}
