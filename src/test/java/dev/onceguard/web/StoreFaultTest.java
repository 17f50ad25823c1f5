package dev.onceguard.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.engine.Engine;
import dev.onceguard.engine.OrderlyShutdown;
import dev.onceguard.store.RecordId;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.FaultProxy;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Ports;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Reply;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;

@ExtendWith(OutputCaptureExtension.class)
@Tag("full")
class StoreFaultTest {
    @AutoClose
    private final RedisProcess redis = RedisProcess.durable();

    @AutoClose
    private final FaultProxy proxy = new FaultProxy(redis.port);

    private final Job job = Job.create();

    private App start(String driver) {
        return start(driver, "500ms");
    }

    /** For a test in which no call has to time out. */
    private App startPatient(String driver) {
        return start(driver, "20s");
    }

    private App start(String driver, String timeout) {
        App app = App.start(
                GuardedApp.class,
                "spring.data.redis.url=redis://127.0.0.1:" + proxy.port(),
                "spring.data.redis.client-type=" + driver,
                "onceguard.store-timeout=" + timeout,
                "onceguard.lease=2s");
        await().until(() -> app.post("/charge").newKey().outcome(), "201"::equals);
        return app;
    }

    @ParameterizedTest
    @ValueSource(strings = {"jedis", "lettuce"})
    void aClaimWhoseReplyIsLostStartsNothingAndARetryRuns(String driver, CapturedOutput log) {
        try (App app = start(driver)) {
            Call call = job.at(app, "/charge").json("{\"card\":\"4242\"}");
            proxy.dropReplies = true;
            assertThat(call.outcome()).isEqualTo("503 store_unavailable");
            assertThat(redis.<Long>ask(client -> client.dbSize()))
                    .as("the claim was applied")
                    .isGreaterThan(1);
            assertThat(job.runs()).isZero();

            proxy.cut();

            assertThat(await().until(call::outcome, outcome -> !outcome.startsWith("503")))
                    .isEqualTo("201");
            assertThat(log.getAll())
                    .contains("store is unavailable")
                    .doesNotContain(job.id, "\"4242\"", "\tat dev.onceguard");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"jedis", "lettuce"})
    void whenRedisDiesMidRunTheClientGetsTheAnswerAndItsRetryAReplay(String driver) {
        try (App app = start(driver)) {
            Call call = job.at(app, "/charge");
            CompletableFuture<Reply> first = job.begin(call, "");
            redis.kill();
            job.open();
            assertThat(first.join().outcome()).isEqualTo("201");

            redis.start();

            await().until(app.bean(Engine.class)::isIdle);
            Reply retry = call.send();
            assertThat(List.of(retry.outcome(), retry.text()))
                    .containsExactly("201 replay", first.join().text());
        }
    }

    @Test
    void theClientSeesNothingUntilTheCompletionIsStored() {
        try (App app = startPatient("jedis")) {
            CompletableFuture<Reply> first = job.begin(job.at(app, "/echo").body("text/plain", "flushed"), "");
            proxy.delayMillis = 150;
            job.open();
            assertThat(first.join().status()).isEqualTo(200);
            assertThat(redis.<String>ask(client -> client.get(
                            "idempotent:{" + RecordId.ofKey("echo", "", job.id).name() + "}")))
                    .contains("flushed");
        }
    }

    @Test
    void aFailedRenewalDoesNotStopTheNext() {
        try (App app = start("jedis")) {
            Call call = job.at(app, "/charge");
            CompletableFuture<Reply> first = job.begin(call, "");
            redis.kill();
            await().during(Duration.ofMillis(2100)).until(call::outcome, "503 store_unavailable"::equals);
            redis.start();

            await().until(call::outcome, "409 in_progress"::equals);
            job.open();
            assertThat(first.join().outcome()).isEqualTo("201");
        }
    }

    @Test
    void shutdownWaitsForACompletionThatIsOwed() {
        App app = start("jedis");
        CompletableFuture<Reply> first = job.begin(job.at(app, "/charge"), "");
        redis.kill();
        job.open();
        assertThat(first.join().outcome()).isEqualTo("201");
        OrderlyShutdown shutdown = app.bean(OrderlyShutdown.class);

        CompletableFuture<Void> closed = CompletableFuture.runAsync(app::close);
        await().until(() -> !shutdown.isRunning());
        redis.start();
        closed.join();

        try (App next = start("jedis")) {
            assertThat(job.at(next, "/charge").outcome()).isEqualTo("201 replay");
        }
    }

    @ParameterizedTest
    @CsvSource({"jedis, full", "jedis, read-only", "lettuce, full", "lettuce, read-only"})
    void aRedisThatTakesNoWritesGives503AndLosesNoToken(String driver, String fault) {
        try (App app = startPatient(driver)) {
            Call call =
                    job.withoutKey(app, "/order").key(app.get("/token").send().text());
            redis.ask(client -> fault.equals("full")
                    ? client.configSet("maxmemory", "1")
                    : client.replicaof("127.0.0.1", Ports.free()));

            assertThat(List.of(call, call, app.get("/token"), job.at(app, "/charge")))
                    .extracting(Call::outcome)
                    .containsOnly("503 store_unavailable");

            redis.ask(client -> client.configSet("maxmemory", "0") + client.replicaofNoOne());
            assertThat(call.outcome()).isEqualTo("200");
            assertThat(job.runs()).isOne();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"jedis", "lettuce"})
    void aClaimThatIsSentAgainAfterACutRunsOnce(String driver) {
        try (App app = startPatient(driver)) {
            proxy.cutAfter.set(RecordId.ofKey("charge", "", job.id).name());
            assertThat(job.at(app, "/charge").outcome()).isEqualTo("201");
            assertThat(proxy.cutAfter.get()).as("the cut happened").isNull();
            assertThat(job.runs()).isOne();
        }
    }

    @Test
    void theApplicationsExhaustedPoolStarvesNothing() {
        try (App app = startPatient("jedis")) {
            List<RedisConnection> hogs = Stream.generate(app.bean(RedisConnectionFactory.class)::getConnection)
                    .limit(8)
                    .toList();
            hogs.forEach(RedisConnection::multi);
            assertThat(job.at(app, "/charge").outcome()).isEqualTo("201");
            hogs.forEach(RedisConnection::close);
        }
    }
}
