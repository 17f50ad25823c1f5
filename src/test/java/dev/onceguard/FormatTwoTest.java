package dev.onceguard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.encryption.CardApp;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.RedisTopology;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.Assert;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import redis.clients.jedis.Jedis;

/**
 * Opens what format 2 stored. The files under format-2 were written by that format's code, with their expiries moved far ahead.
 * They never change. A journal's clock is started anew as it is loaded, so that no deadline of theirs ever passes.
 */
class FormatTwoTest {
    static final class Declined extends RuntimeException {}

    @EnableAutoConfiguration
    @RestController
    @RequiredArgsConstructor
    static class Application {
        private final Steps steps;
        private final IdempotencyGuard guard;

        /** Each result says whether it was made now, or by the request that wrote the files. The first has a page of its own. */
        @Idempotent(value = "pay", undoFor = Declined.class)
        @PostMapping("/pay")
        public String pay(@RequestParam int count, @RequestHeader(defaultValue = "") String then) {
            List<String> results = IntStream.range(0, count)
                    .mapToObj(i ->
                            steps.run(Step.of("line:" + i, String.class).withUndo((made, attempt) -> {}), attempt -> {
                                Assert.state(!then.equals("time out"), then);
                                return (then.isEmpty() ? "new " : "old ")
                                        + attempt.derivedKey()
                                        + " ".repeat(count > 1 && i == 0 ? 1024 : 0);
                            }))
                    .toList();
            if (!then.isEmpty()) {
                throw then.equals("decline") ? new Declined() : new IllegalStateException(then);
            }
            return results.stream().filter(result -> result.startsWith("old")).count() + " " + results.get(count - 1);
        }

        @Idempotent(value = "spend", token = true)
        @PostMapping("/spend")
        public String spend(@RequestHeader(defaultValue = "") String then) {
            return pay(1, then);
        }

        @Idempotent(value = "finish", finishWithin = "1h")
        @PostMapping("/finish")
        public String finish(@RequestHeader String note) {
            String charge = steps.run(Step.of("charge", String.class), attempt -> "charged");
            Assert.state(guard.currentAttempt().number() > 1, "the first try fails");
            return steps.run(Step.of("save", String.class), attempt -> charge + " for " + note);
        }
    }

    static final String TOKEN = "spend:" + "7".repeat(32);
    static final String[] PROPERTIES = {
        "management.endpoints.web.exposure.include=onceguard",
        "onceguard.status-path=/status",
        "onceguard.encryption.keys=none," + CardApp.KEY_A
    };

    @Test
    void redisRecordsOpen() throws IOException {
        try (RedisProcess redis = FormatOneTest.redisWith("format-2/redis.properties");
                Jedis client = redis.client()) {
            client.keys("*".getBytes(UTF_8))
                    .forEach(key -> client.setrange(
                            key,
                            26,
                            ByteBuffer.allocate(8)
                                    .putLong(System.currentTimeMillis())
                                    .array()));
            client.zadd(
                    "idempotent:due",
                    0,
                    new ClassPathResource("format-2/hint.txt")
                            .getContentAsString(UTF_8)
                            .strip());
            try (App app = App.start(Application.class, new RedisTopology.Standalone(redis).with(PROPERTIES))) {
                opens(app);
            }
        }
    }

    @Test
    void sqlRowsOpen() {
        try (Database database = FormatOneTest.databaseWith("format-2/rows.sql")) {
            database.sql()
                    .sql("UPDATE onceguard_record SET started_at = ?, lease_end = 0")
                    .param(System.currentTimeMillis())
                    .update();
            try (App app = App.start(Application.class, database.with(PROPERTIES))) {
                opens(app);
            }
        }
    }

    private static void opens(App app) {
        Call pay = app.post("/pay?count=1");
        assertThat(app.post("/pay?count=40").key("paged").send().text())
                .isEqualTo("40 old 48fed86c9fe95141916a4736db2f6df0");
        assertThat(pay.key("sealed").send().text()).startsWith("1 old ");
        assertThat(app.post("/spend").key(TOKEN).send().text()).startsWith("1 old ");
        assertThat(pay.key("undone").send().text())
                .as("the second round's key")
                .isEqualTo("0 new 49b493ea7c2eecd80ab6420ea323f350");
        assertThat(Stream.of("cancelled", "in doubt").map(key -> pay.key(key).outcome()))
                .containsExactly("409 duplicate", "409 outcome_unknown");
        assertThat(app.get("/actuator/onceguard?type=pay&key=in%20doubt")
                        .send()
                        .json()
                        .at("/steps/0/state")
                        .asString())
                .isEqualTo("in_doubt");

        await().until(() ->
                app.get("/status/finish").key("planned").send().text().contains("done"));
        assertThat(app.post("/finish")
                        .key("planned")
                        .header("Note", "another")
                        .send()
                        .text())
                .isEqualTo("charged for tea");
    }
}
