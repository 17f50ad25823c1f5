package dev.onceguard.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.Operation;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.encryption.CardApp;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Reply;
import dev.onceguard.web.GuardedApp;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.support.PropertiesLoaderUtils;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import redis.clients.jedis.Jedis;
import tools.jackson.databind.JsonNode;

/**
 * Opens the {@code .properties} and {@code .sql} files that 0.1.0, 0.2.0 and the first code of format 2 wrote, with their expiries
 * moved far ahead. They never change.
 */
@ParameterizedClass
@ValueSource(strings = {"redis", "sql"})
@Tag("full")
class EarlySamplesTest {
    private static final String UPLOAD =
            "--x\r\nContent-Disposition: form-data; name=file; filename=a.txt\r\n\r\nbytes\r\n--x\r\nContent-Disposition: form-data; name=note\r\n\r\ntext\r\n--x--\r\n";

    record Parcel(String derivedKey, Instant at, List<BigDecimal> weights) {}

    record Charge(String derivedKey, long amount) {}

    @EnableAutoConfiguration
    @RestController
    @RequiredArgsConstructor
    static class Charges {
        private final Steps steps;

        @Idempotent(value = "pay", replayFor = "402")
        @PostMapping("/pay")
        public Charge pay() {
            return steps.run(Step.of("charge:1", Charge.class), attempt -> new Charge("new", 0));
        }
    }

    /** The plan names a class that is gone, so a retry finishes it. */
    @EnableAutoConfiguration
    @RestController
    @RequiredArgsConstructor
    static class Lines {
        private final Steps steps;

        @Idempotent("pay")
        @PostMapping("/pay")
        public String pay(@RequestParam int count) {
            return lines(count);
        }

        @Idempotent(value = "spend", token = true)
        @PostMapping("/spend")
        public String spend() {
            return lines(1);
        }

        /** How many results are old, and the last one. */
        private String lines(int count) {
            List<String> results = IntStream.range(0, count)
                    .mapToObj(i ->
                            steps.run(Step.of("line:" + i, String.class), attempt -> "new " + attempt.derivedKey()))
                    .toList();
            return results.stream().filter(result -> result.startsWith("old")).count() + " " + results.get(count - 1);
        }

        @Idempotent(value = "finish", finishWithin = "1h")
        @PostMapping("/finish")
        public String finish(@RequestHeader String note) {
            String charge = steps.run(Step.of("charge", String.class), attempt -> "charged again");
            return steps.run(Step.of("save", String.class), attempt -> charge + " for " + note);
        }
    }

    @AutoClose
    private App app;

    @AutoClose
    private final SampleStore store;

    EarlySamplesTest(String kind) {
        store = SampleStore.of(kind, "h2");
    }

    /** A journal's clock is started anew, so that no deadline ever passes. */
    @SneakyThrows
    private void load(String redisFile, String sqlFile) {
        long now = System.currentTimeMillis();
        if (store instanceof SampleStore.Sql sql) {
            new ResourceDatabasePopulator(new ClassPathResource(sqlFile))
                    .execute(new DriverManagerDataSource(sql.database.url()));
            sql.database
                    .sql()
                    .sql("UPDATE onceguard_record SET started_at = ?, lease_end = 0 WHERE format = 2")
                    .param(now)
                    .update();
            return;
        }
        try (Jedis redis = ((SampleStore.Redis) store).process().client()) {
            boolean journals = redisFile.startsWith("format-2");
            PropertiesLoaderUtils.loadProperties(new ClassPathResource(redisFile))
                    .forEach((key, hex) -> {
                        byte[] value = HexFormat.of().parseHex(hex.toString());
                        if (journals) {
                            ByteBuffer.wrap(value).putLong(26, now);
                        }
                        redis.setex(key.toString().getBytes(UTF_8), 600, value);
                    });
            if (journals) {
                String hint = new ClassPathResource("format-2/hint.txt").getContentAsString(UTF_8);
                redis.zadd("idempotent:due", 0, hint.strip());
            }
        }
    }

    private void start(Class<?> source, String keys) {
        app = App.start(
                source,
                SampleApp.properties(
                        Stream.concat(store.properties(), Stream.of("onceguard.encryption.keys=" + keys))));
    }

    private List<String> listed(String... members) {
        return app.get("/actuator/onceguard")
                .send()
                .json()
                .get("inDoubt")
                .valueStream()
                .map(entry -> String.join(
                        " | ",
                        Stream.of(members)
                                .map(name -> entry.get(name).asString())
                                .toList()))
                .toList();
    }

    private static String token(int number) {
        return "order:" + Integer.toString(number).repeat(32);
    }

    private Call anns(String path, String key) {
        return app.post(path).key(key).header("User", "ann");
    }

    @Test
    void recordsAndTokensOfTheFirstRelease() {
        load("format-1/redis.properties", "format-1/rows.sql");
        start(GuardedApp.class, "");
        assertThat(listed("key", "caller"))
                .containsExactlyInAnyOrder("in doubt | ann", "lapsed | ann", token(4) + " | ann");

        Call done = anns("/charge?x=1&a=2", "done").json("{\"b\":[1.50,\"é\",null],\"a\":{\"c\":true}}");
        Call upload = anns("/upload", "upload").body("multipart/form-data; boundary=x", UPLOAD);
        assertThat(Stream.of(
                                done,
                                anns("/form", "form").form("amount=1"),
                                upload,
                                anns("/shape/sendRedirect", "redirect").body("text/plain", "raw"),
                                anns("/hasty", "no answer"),
                                anns("/charge", "in doubt"),
                                anns("/charge", "running"),
                                anns("/charge", "lapsed"))
                        .map(Call::outcome))
                .containsExactly(
                        "201 replay",
                        "200 replay",
                        "200 replay",
                        "302 replay",
                        "409 duplicate",
                        "409 outcome_unknown",
                        "409 in_progress",
                        "409 outcome_unknown");
        assertThat(done.send().response().headers().map())
                .containsEntry("link", List.of("<a>", "<b>"))
                .containsEntry("location", List.of("/charges/1"));
        assertThat(upload.send().text()).isEqualTo("bytes");
        assertThat(done.json("{}").outcome()).isEqualTo("422 key_reused");

        assertThat(IntStream.range(0, 5)
                        .mapToObj(number -> anns("/order", token(number)).outcome()))
                .as("anyone's, ann's, done, spent by hand, in doubt")
                .containsExactly("200", "200", "200 replay", "409 duplicate", "409 outcome_unknown");
        JsonNode doubt = app.get("/actuator/onceguard?type=order").send().json().at("/inDoubt/0");
        Sample.settle(app, doubt, "rerun", null);
        assertThat(anns("/order", token(4)).outcome()).isEqualTo("200");

        Operation ship = Operation.of("ship", List.of("a,b", 7)).withFingerprint(Map.of("amount", 5));
        assertThat(app.bean(IdempotencyGuard.class)
                        .run(ship, Parcel.class, attempt -> null)
                        .value())
                .isEqualTo(
                        new Parcel("79981e2ddd06c57c719b3be02a15603d", Instant.EPOCH, List.of(new BigDecimal("1.50"))));
    }

    @Test
    void stepRecordsAnOperatorsResultAndAnErrorPage() {
        load("format-1/steps.properties", "format-1/steps.sql");
        start(Charges.class, "");
        Call pay = app.post("/pay?amount=5");
        assertThat(app.post("/pay?amount=6").key("done").outcome()).isEqualTo("422 key_reused");
        assertThat(pay.key("done").send().text())
                .isEqualTo("{\"derivedKey\":\"b98bf673da17c57df17e8137a6b294b6\",\"amount\":5}");
        assertThat(pay.key("settled").send().text()).isEqualTo("{\"derivedKey\":null,\"amount\":7}");
        assertThat(pay.key("in doubt").outcome()).isEqualTo("409 outcome_unknown");
        assertThat(listed("key", "step", "derivedKey"))
                .containsExactly("in doubt | charge:1 | 62b79d4069d93eaba9795d03aeff278d");
        Reply declined = pay.key("declined").send();
        assertThat(List.of(declined.outcome(), declined.json().get("message").asString()))
                .containsExactly("402 replay", "no funds");
    }

    @Test
    void sealedAnswersSealedFingerprintsAndExactKeys() {
        load("format-1/sealed.properties", "format-1/sealed.sql");
        start(CardApp.class, CardApp.KEY_B + "," + CardApp.KEY_A);
        assertThat(payByCard("/key", "done", "200 replay")).contains(CardApp.CARD, "9b3120ebcf0a469598f6c16bbe900661");
        assertThat(payByCard("/step", "step", "402")).contains(CardApp.CARD, "45e22f684bdf11b5293eb5cb9ccf68ce");
        payByCard("/reject", "rejected", "409 duplicate");
        payByCard("/key", "doubt", "409 outcome_unknown");
        payByCard("/bean", "plain%00exact", "409 outcome_unknown");
        payByCard("/bean", "sealed%00exact", "409 outcome_unknown");
        assertThat(listed("key", "derivedKey"))
                .containsExactlyInAnyOrder(
                        "doubt | ece86bc8f08facc25165e2adb38c70c9",
                        "plain\0exact | 4ea40aad1ec1ba8cdb5c1b2429cf79a2",
                        "sealed\0exact | 37679a3ccc03b6c0226f5cac0795b2aa");
        assertThat(Job.named("sealed format").runs()).isZero();
    }

    /** Another card is refused. Returns the answer to the first. */
    private String payByCard(String path, String key, String outcome) {
        Call pay = app.post(path).header("Job", "sealed format").key(key);
        Reply reply = pay.json("{\"card\":\"" + CardApp.CARD + "\"}").send();
        assertThat(List.of(reply.outcome(), pay.json("{\"card\":\"another\"}").outcome()))
                .as(key)
                .containsExactly(outcome, "422 key_reused");
        return reply.text();
    }

    @Test
    void journals() {
        load("format-2/redis.properties", "format-2/rows.sql");
        start(Lines.class, "none," + CardApp.KEY_A);
        Call pay = app.post("/pay?count=1");
        assertThat(app.post("/pay?count=40").key("paged").send().text())
                .isEqualTo("40 old 48fed86c9fe95141916a4736db2f6df0");
        assertThat(pay.key("sealed").send().text()).startsWith("1 old ");
        assertThat(app.post("/spend").key("spend:" + "7".repeat(32)).send().text())
                .startsWith("1 old ");
        assertThat(pay.key("undone").send().text())
                .as("the second round's key")
                .isEqualTo("0 new 49b493ea7c2eecd80ab6420ea323f350");
        assertThat(Stream.of("cancelled", "in doubt").map(key -> pay.key(key).outcome()))
                .containsExactly("409 duplicate", "409 outcome_unknown");
        assertThat(listed("key", "state")).containsExactly("in doubt | in_doubt");

        assertThat(app.post("/finish")
                        .key("planned")
                        .header("Note", "tea")
                        .onceEnded()
                        .text())
                .isEqualTo("charged for tea");
    }
}
