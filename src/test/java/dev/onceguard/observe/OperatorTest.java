package dev.onceguard.observe;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.DoubtResolver;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Server;
import dev.onceguard.testing.SharedRedis;
import dev.onceguard.web.GuardedApp;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import tools.jackson.databind.JsonNode;

@ExtendWith(OutputCaptureExtension.class)
class OperatorTest {
    private static final String ENDPOINT = "/actuator/onceguard";
    private static final String EXPOSED = "management.endpoints.web.exposure.include=*";
    private static final Map<String, DoubtResolver.Resolution> RULINGS = new ConcurrentHashMap<>();

    @Import(GuardedApp.class)
    static class Resolving {
        @Bean
        DoubtResolver rulings() {
            return doubt -> RULINGS.getOrDefault(doubt.key(), DoubtResolver.Resolution.UNKNOWN);
        }
    }

    @AutoClose
    static final App app = App.start(
            Resolving.class,
            SharedRedis.property(),
            EXPOSED,
            "management.endpoint.onceguard.access=unrestricted",
            "onceguard.key-prefix=operator:",
            "logging.level.dev.onceguard.engine=INFO");

    private final Job job = Job.create();

    private static JsonNode listed(String key) {
        return app.get(ENDPOINT)
                .send()
                .json()
                .get("inDoubt")
                .valueStream()
                .filter(run -> run.get("key").asString().equals(key))
                .findFirst()
                .orElseThrow();
    }

    private static String resolve(Server server, String id, String resolution) {
        return server.post(ENDPOINT + "/" + id)
                .json("{\"resolution\":\"" + resolution + "\"}")
                .outcome();
    }

    @ParameterizedTest
    @CsvSource({"false, rerun, 201", "false, done, 409 duplicate", "true, rerun, 200", "true, done, 409 duplicate"})
    void anOperatorSeesARunInDoubtAndSettlesItOnce(boolean token, String resolution, String retry, CapturedOutput log) {
        String key = token ? app.get("/token").header("User", "ann").send().text() : job.id;
        Call call = job.withoutKey(app, token ? "/order" : "/charge").key(key).header("User", "ann");
        call.header("Script", "error").send();
        JsonNode run = listed(key);
        String id = run.get("id").asString();
        assertThat(List.of(run.get("caller").asString(), run.get("state").asString()))
                .containsExactly("ann", "in_doubt");
        assertThat(id).doesNotContain(key.substring(key.length() - 12));
        JsonNode found = app.get(
                        ENDPOINT + "?caller=ann&type=" + run.get("type").asString() + "&key=" + key)
                .send()
                .json();
        // The expiry is worked out from two clocks at each reading.
        assertThat(found.asObject().without("expiresAt").toString())
                .isEqualTo(run.asObject().without("expiresAt").toString());

        assertThat(List.of(resolve(app, id, "maybe"), resolve(app, id, resolution), resolve(app, id, resolution)))
                .containsExactly("400", "200", "409");

        assertThat(call.outcome()).isEqualTo(retry);
        String record = run.get("record").asString();
        assertThat(log.getAll())
                .contains(
                        "ended in doubt, and must be settled. It is listed as " + record,
                        "resolved the record " + record + " of "
                                + run.get("type").asString() + " as " + resolution)
                .doesNotContain(key);
    }

    @Test
    void aRunningRecordIsNotSettledAndADoneOneShowsNoAnswer() {
        CompletableFuture<Reply> first = job.begin(job.at(app, "/charge"), "");
        Call lookup = app.get(ENDPOINT + "?type=charge&key=" + job.id);
        assertThat(resolve(app, lookup.send().json().get("id").asString(), "rerun"))
                .isEqualTo("409");
        assertThat(app.bean(MeterRegistry.class)
                        .get("onceguard.running")
                        .gauge()
                        .value())
                .isOne();
        job.open();
        first.join();
        assertThat(lookup.send().text())
                .matches(
                        "\\{\"record\":\"[\\w-]{22}\",\"state\":\"done\",\"expiresAt\":\"[^\"]+\",\"endedAt\":\"[^\"]+\"}");
        assertThat(Stream.of("?type=charge&key=none", "?key=charge", "?limit=0", "?cursor=x"))
                .extracting(query -> app.get(ENDPOINT + query).outcome())
                .containsExactly("404", "400", "400", "400");
    }

    @ParameterizedTest
    @CsvSource({"RERUN, 201", "DONE, 409 duplicate", "UNKNOWN, 409 outcome_unknown"})
    void aResolverSettlesTheRunThatARetryMeets(DoubtResolver.Resolution ruling, String retry) {
        job.at(app, "/charge").header("Script", "timeout").send();
        RULINGS.put(job.id, ruling);
        assertThat(job.at(app, "/charge").outcome()).isEqualTo(retry);
    }

    @Test
    void everyOutcomeIsCountedOnceAndNoTagIsAUsersText() {
        Call call = job.at(app, "/json").json("{}");
        Stream.of(
                        call.header("Script", "fail"),
                        call,
                        call,
                        call.json("{\"a\":1}"),
                        call.json("[".repeat(999)),
                        app.get("/token?type=typed"))
                .forEach(Call::send);
        MeterRegistry meters = app.bean(MeterRegistry.class);

        assertThat(meters.get("onceguard.requests").tag("type", "json").counters())
                .extracting(counter -> counter.getId().getTag("outcome") + " " + counter.count())
                .containsExactlyInAnyOrder(
                        "failed 1.0", "executed 1.0", "replayed 1.0", "key_reused 1.0", "request_too_large 1.0");
        assertThat(meters.get("onceguard.requests")
                        .tag("outcome", "business_type_unknown")
                        .counter()
                        .getId()
                        .getTag("type"))
                .isEqualTo("unknown");
        assertThat(meters.get("onceguard.store").tag("step", "claim").timer().count())
                .isGreaterThanOrEqualTo(4);
    }

    @Test
    void byDefaultItIsReadOnlyAndHealthFollowsTheStore() {
        try (RedisProcess redis = new RedisProcess();
                App plain = App.start(
                        GuardedApp.class,
                        redis.property(),
                        EXPOSED,
                        "management.endpoint.health.show-details=always",
                        "onceguard.store-timeout=1s")) {
            job.at(plain, "/charge").header("Script", "timeout").send();
            resolve(plain, plain.get(ENDPOINT).send().json().at("/inDoubt/0/id").asString(), "rerun");
            assertThat(job.at(plain, "/charge").outcome()).isEqualTo("409 outcome_unknown");

            Call health = plain.get("/actuator/health/onceguard");
            assertThat(health.send().text()).contains("UP", "redis");
            redis.kill();
            assertThat(List.of(health.outcome(), plain.get(ENDPOINT).outcome())).containsOnly("503");
        }
    }
}
