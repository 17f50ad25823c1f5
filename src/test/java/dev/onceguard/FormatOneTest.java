package dev.onceguard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.store.BlockingStore;
import dev.onceguard.store.Store;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Server;
import dev.onceguard.web.GuardedApp;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.support.PropertiesLoaderUtils;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import redis.clients.jedis.Jedis;

/**
 * Opens what format 1 stored. The files under format-1 were written by that format's code, with their expiries moved
 * far ahead. They never change: a later format must open them as they are, or through a migration.
 */
class FormatOneTest {
    private static final String JSON = "{\"b\":[1.50,\"é\",null],\"a\":{\"c\":true}}";
    private static final String UPLOAD =
            "--x\r\nContent-Disposition: form-data; name=file; filename=a.txt\r\n\r\nbytes\r\n--x\r\nContent-Disposition: form-data; name=note\r\n\r\ntext\r\n--x--\r\n";

    record Parcel(String derivedKey, Instant at, List<BigDecimal> weights) {}

    static String token(int number) {
        return "order:" + Integer.toString(number).repeat(32);
    }

    /** Each stored request, by the name of what it left behind. */
    static Map<String, Call> requests(Server app) {
        Map<String, Call> calls = new LinkedHashMap<>();
        calls.put("done", app.post("/charge?x=1&a=2").key("done").json(JSON));
        calls.put("form", app.post("/form").key("form").form("amount=1"));
        calls.put("upload", app.post("/upload").key("upload").body("multipart/form-data; boundary=x", UPLOAD));
        calls.put("redirect", app.post("/shape/sendRedirect").key("redirect").body("text/plain", "raw"));
        calls.put("no answer", app.post("/hasty").key("no answer"));
        calls.put("in doubt", app.post("/charge").key("in doubt"));
        calls.put("running", app.post("/charge").key("running"));
        calls.put("lapsed", app.post("/charge").key("lapsed"));
        List<String> tokens = List.of("anyone's token", "bound token", "done token", "spent token", "token in doubt");
        tokens.forEach(name -> calls.put(name, app.post("/order").key(token(tokens.indexOf(name)))));
        calls.replaceAll((name, call) -> call.header("User", "ann"));
        return calls;
    }

    static IdempotencyGuard.Result<Parcel> ship(App app) {
        return app.bean(IdempotencyGuard.class)
                .run(
                        Operation.of("ship", List.of("a,b", 7)).withFingerprint(Map.of("amount", 5)),
                        Parcel.class,
                        attempt -> new Parcel(attempt.derivedKey(), Instant.EPOCH, List.of(new BigDecimal("1.50"))));
    }

    static RedisProcess redisWith(String file) throws IOException {
        RedisProcess redis = new RedisProcess();
        try (Jedis client = redis.client()) {
            PropertiesLoaderUtils.loadProperties(new ClassPathResource(file))
                    .forEach((key, hex) -> client.setex(
                            key.toString().getBytes(UTF_8), 600, HexFormat.of().parseHex(hex.toString())));
        }
        return redis;
    }

    static Database databaseWith(String rows) {
        Database database = new Database("h2");
        new ResourceDatabasePopulator(new ClassPathResource("format-1/table.sql"), new ClassPathResource(rows))
                .execute(new DriverManagerDataSource(database.url()));
        return database;
    }

    @Test
    void redisRecordsOpen() throws IOException {
        try (RedisProcess redis = redisWith("format-1/redis.properties");
                App app = App.start(GuardedApp.class, redis.property())) {
            opens(app);
        }
    }

    @Test
    void sqlRowsOpen() {
        try (Database database = databaseWith("format-1/rows.sql");
                App app = App.start(GuardedApp.class, database.with("onceguard.jdbc.initialize-schema=never"))) {
            opens(app);
        }
    }

    private static void opens(App app) {
        Map<String, Call> calls = requests(app);
        BlockingStore store = new BlockingStore(app.bean(Store.class));
        Map<String, RecordView> unsettled = store.list("", 100).records().stream()
                .collect(Collectors.toMap(record -> record.run().submission().key(), record -> record));
        assertThat(unsettled).containsOnlyKeys("in doubt", "lapsed", token(4));
        assertThat(unsettled.get("in doubt").run().submission().caller()).isEqualTo("ann");

        assertThat(calls.values())
                .extracting(Call::outcome)
                .containsExactly(
                        "201 replay",
                        "200 replay",
                        "200 replay",
                        "302 replay",
                        "409 duplicate",
                        "409 outcome_unknown",
                        "409 in_progress",
                        "409 outcome_unknown",
                        "200",
                        "200",
                        "200 replay",
                        "409 duplicate",
                        "409 outcome_unknown");
        assertThat(calls.get("done").send().response().headers().map())
                .containsEntry("link", List.of("<a>", "<b>"))
                .containsEntry("location", List.of("/charges/1"));
        assertThat(calls.get("upload").send().text()).isEqualTo("bytes");
        assertThat(calls.get("done").json("{}").outcome()).isEqualTo("422 key_reused");

        RecordView doubted = unsettled.get(token(4));
        assertThat(store.resolve(doubted.id(), doubted.run().owner(), true)).isTrue();
        assertThat(calls.get("token in doubt").outcome()).isEqualTo("200");

        IdempotencyGuard.Result<Parcel> stored = ship(app);
        assertThat(stored.replayed()).isTrue();
        try (App fresh = App.start(GuardedApp.class, "onceguard.store=memory")) {
            assertThat(stored.value())
                    .as("today's derived key and result")
                    .isEqualTo(ship(fresh).value());
        }
    }
}
