package dev.onceguard.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.App;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.GatewayJar;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Reply;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import tools.jackson.databind.JsonNode;

/** What an operator learns of a run in doubt, and does about it, on Redis with encryption. */
@ExtendWith(OutputCaptureExtension.class)
class DoubtsTest {
    private static final String KEYS = "onceguard.encryption.keys=AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";

    @AutoClose
    static final Backend backend = new Backend();

    @AutoClose
    static final RedisProcess redis = RedisProcess.installed();

    @AutoClose
    static final App gateway = start(KEYS);

    private final Job job = Job.create();
    private final Call order = job.at(gateway, "/orders/7?card=4242").json("{}").header("Authorization", "ann");

    private static App start(String keys) {
        return Gateways.before(
                backend,
                "onceguard.store=redis",
                redis.property(),
                keys,
                "onceguard.upstream-timeout=2s",
                "onceguard.access-log=true",
                "logging.level.dev.onceguard.gateway=INFO",
                "management.endpoint.onceguard.access=unrestricted");
    }

    private JsonNode entry(App at) {
        return Gateways.actuator(at, "GET", "onceguard?type=gateway&key=" + job.id)
                .send()
                .json();
    }

    private String settle(App at, String members) {
        return Gateways.actuator(at, "POST", "onceguard/" + entry(at).get("id").asString())
                .json("{\"resolution\":\"done\"," + members + "}")
                .outcome();
    }

    @ParameterizedTest
    @CsvSource({"Status, 500, 500", "Script, fail, hang_up", "Script, cut, hang_up", "Script, wait, timeout"})
    void anEntrySaysWhatWasSentAndWhatTheBackendDid(String header, String value, String did) {
        double before = doubts();
        order.header(header, value).send();
        job.open();

        await().untilAsserted(() -> assertThat(Stream.of("state", "key", "method", "path", "backend")
                        .map(name -> entry(gateway).path(name).asString()))
                .containsExactly("in_doubt", job.id, "POST", "/orders/7", did));
        assertThat(order.outcome()).isEqualTo("409 outcome_unknown");
        assertThat(doubts()).isEqualTo(before + 1);
    }

    private static double doubts() {
        return gateway.bean(MeterRegistry.class)
                .counter("onceguard.doubts", "type", "gateway")
                .count();
    }

    @Test
    void theRequestIsKnownFromTheClaimOnAndOnlyToThoseWithTheKeys() {
        CompletableFuture<Reply> running = job.begin(order, "");
        assertThat(entry(gateway).get("path").asString()).isEqualTo("/orders/7");
        try (App stranger = start("onceguard.encryption.keys=")) {
            assertThat(entry(stranger).propertyNames()).contains("key").doesNotContain("path");
        }
        job.open();
        running.join();
    }

    @Test
    void anOperatorGivesTheAnswerThatOnlyTheSameCredentialsGet() {
        order.header("Status", "500").send();

        assertThat(Stream.of(
                                "\"result\":\"{}\"",
                                "\"status\":99",
                                "\"status\":201,\"result\":\"{\"",
                                "\"status\":201,\"location\":\"a\\nb\"")
                        .map(slip -> settle(gateway, slip)))
                .containsOnly("400");
        assertThat(settle(gateway, "\"status\":201,\"location\":\"/orders/9\",\"result\":\"{\\\"id\\\":9}\""))
                .isEqualTo("200");

        Reply retry = order.send();
        assertThat(List.of(retry.outcome(), retry.text(), retry.header("Location"), retry.header("Content-Type")))
                .containsExactly("201 replay", "{\"id\":9}", "/orders/9", "application/json");
        assertThat(order.header("Authorization", "bob").outcome()).isEqualTo("409 duplicate");
        assertThat(order.json("[]").outcome()).isEqualTo("422 key_reused");
        assertThat(job.runs()).isOne();
    }

    @Test
    void thePageThatSentTheRequestCanReadTheAnswerThatAnOperatorGives() {
        order.header("Origin", "https://shop.test").header("Status", "500").send();
        settle(gateway, "\"status\":201");

        Reply retry = order.header("Origin", "https://other.test").send();

        assertThat(List.of(retry.outcome(), retry.header("Access-Control-Allow-Origin")))
                .containsExactly("201 replay", "https://shop.test");
        assertThat(retry.response().headers().allValues("Access-Control-Expose-Headers"))
                .contains("Idempotent-Replayed", "Location");
    }

    @ParameterizedTest
    @ValueSource(strings = {KEYS, "onceguard.encryption.keys="})
    void anEarlierReleaseRefusesSuchADoubtAndItsAnswer(String keys) {
        try (App current = start(keys);
                AppProcess released = GatewayJar.builtIn(
                                Path.of("../target/releases/0.2.0"),
                                backend,
                                List.of("-XX:TieredStopAtLevel=1"),
                                redis.property(),
                                keys)
                        .ready()) {
            order.at(current.port()).header("Status", "500").send();
            await().until(() -> entry(current).has("backend"));
            Call old = order.at(released.port());

            assertThat(List.of(old.outcome(), old.json("[]").outcome())).containsOnly("409 outcome_unknown");
            settle(current, "\"status\":202");
            assertThat(List.of(old.outcome(), order.at(current.port()).outcome()))
                    .containsExactly("409 outcome_unknown", "202 replay");
            assertThat(job.runs()).isOne();
        }
    }

    @Test
    void theAccessLogGivesOutcomesAndRecordsButNoKeyOrQuery(CapturedOutput log) {
        order.send();
        order.send();
        order.json("[]").send();
        gateway.get("/plain").send();

        String record = " record=" + entry(gateway).get("record").asString();
        await().untilAsserted(() -> assertThat(log.getAll().replaceAll(" \\d+ms", ""))
                .contains(
                        "POST /orders/7 201 outcome=done" + record,
                        "POST /orders/7 201 outcome=replayed" + record,
                        "POST /orders/7 422 outcome=key_reused" + record,
                        "GET /plain 201 outcome=unguarded record=-")
                .doesNotContain(job.id, "card="));
    }
}
