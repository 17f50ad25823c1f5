package dev.onceguard.pressure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.engine.Engine;
import dev.onceguard.service.dev.LocalRedis;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.SecuredRedis;
import dev.onceguard.testing.Together;
import dev.onceguard.web.GuardedApp;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.resps.AccessControlLogEntry;

/** A Redis that answers, and says no: it is full, an answer is too large for it, or its ACL forbids a command. */
@Tag("full")
class RedisSaysNoTest {
    private static final String LIST = "/actuator/onceguard";
    private static final String HEALTH = "/actuator/health/onceguard";

    @AutoClose
    private final RedisProcess redis = new RedisProcess(program(), List.of(), "proto-max-bulk-len 1mb");

    private final Job job = Job.create();

    Path program() {
        return LocalRedis.program();
    }

    private App start(String driver, String... more) {
        App app = App.start(
                GuardedApp.class,
                Stream.concat(
                                Stream.of(
                                        redis.property(),
                                        "spring.data.redis.client-type=" + driver,
                                        "onceguard.lease=1s",
                                        "management.endpoints.web.exposure.include=health,onceguard",
                                        "management.endpoint.onceguard.access=unrestricted",
                                        "management.endpoint.health.show-details=always"),
                                Stream.of(more))
                        .toArray(String[]::new));
        await().until(app.get(HEALTH)::outcome, "200"::equals);
        return app;
    }

    @Test
    void aFullRedisRenewsAndEndsWhatItHasAdmittedAndSaysThatItIsFull() {
        try (App app = start("lettuce")) {
            Job fails = Job.create();
            Call token =
                    fails.withoutKey(app, "/order").key(app.get("/token").send().text());
            Call call = job.at(app, "/rerun");
            List<CompletableFuture<Reply>> running = List.of(job.begin(call, ""), fails.begin(token, "fail"));
            redis.ask(client -> client.configSet("maxmemory", "1"));

            await().during(Duration.ofMillis(1500)).until(call::outcome, "409 in_progress"::equals);

            assertThat(app.get(HEALTH).send().text()).contains("DOWN", "Redis is full");
            assertThat(Together.run(20, i -> app.post("/charge").newKey().outcome()))
                    .containsOnly("503 store_unavailable");
            assertThat(app.bean(Engine.class).pending())
                    .as("releases of refused claims")
                    .isZero();

            Stream.of(job, fails).forEach(Job::open);
            running.forEach(CompletableFuture::join);
            assertThat(call.outcome()).isEqualTo("200 replay");
            assertThat(redis.<Long>ask(Jedis::dbSize))
                    .as("the done record and the token, and no marker")
                    .isEqualTo(2);
            redis.ask(client -> client.configSet("maxmemory", "0"));
            assertThat(List.of(token.outcome(), app.get(HEALTH).outcome())).containsOnly("200");
        }
    }

    @Test
    void aRedisThatFillsUnderLoadRecoversAsItsRecordsExpire() {
        try (App app = start("jedis", "onceguard.retention=2s")) {
            Call large = app.post("/echo").body("text/plain", "x".repeat(100_000));
            large.newKey().send();
            long used = Long.parseLong(redis.<String>ask(client -> client.info("memory"))
                    .replaceFirst("(?s).*?used_memory:(\\d+).*", "$1"));
            redis.ask(client -> client.configSet("maxmemory", "" + (used + 1_000_000)));

            assertThat(Together.run(8, client -> IntStream.range(0, 20)
                            .mapToObj(i -> large.newKey()
                                    .header("Script", i % 4 == 0 ? "fail" : "go")
                                    .outcome())
                            .toList()))
                    .flatMap(outcomes -> outcomes)
                    .containsOnly("200", "503 store_unavailable");
            await().until(() -> redis.ask(Jedis::dbSize), keys -> keys == 0);
            assertThat(large.newKey().outcome()).isEqualTo("200");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"jedis", "lettuce"})
    void anAnswerThatRedisRejectsIsDoneWithoutItAndNobodyElseNotices(String driver) {
        try (App app = start(driver, "onceguard.limits.response-size=5MB", "onceguard.lease=30s")) {
            Call call = job.at(app, "/shape/large");
            CompletableFuture<Reply> first = call.start();
            Set<String> others = new HashSet<>();
            await().pollInterval(Duration.ofMillis(1)).pollInSameThread().until(() -> {
                others.add(app.post("/charge").newKey().outcome());
                return first.isDone() && app.bean(Engine.class).pending() == 0;
            });
            assertThat(first.join().response().body()).hasSize(3 << 20);
            assertThat(call.outcome()).isEqualTo("409 duplicate");
            assertThat(others).containsOnly("201");
        }
    }

    /** Starts the application as the user that the docs describe. */
    private App startWithAcl(String driver) {
        SecuredRedis.grant(redis, "ACL SETUSER onceguard on ");
        return start(driver, "spring.data.redis.url=redis://onceguard:PASSWORD@127.0.0.1:" + redis.port);
    }

    @ParameterizedTest
    @ValueSource(strings = {"jedis", "lettuce"})
    void theDocumentedAclIsEnoughAndWhatItLacksIsNeverReadAsNothing(String driver) {
        try (App app = startWithAcl(driver)) {
            Call token =
                    job.withoutKey(app, "/order").key(app.get("/token").send().text());
            assertThat(List.of(token.header("Script", "fail"), token, token))
                    .extracting(Call::outcome)
                    .containsExactly("200", "200", "200 replay");
            job.at(app, "/charge").header("Script", "timeout").send();
            assertThat(app.get(LIST).send().json().propertyNames()).containsExactly("inDoubt");
            assertThat(redis.<List<AccessControlLogEntry>>ask(Jedis::aclLog))
                    .extracting(AccessControlLogEntry::getObject)
                    .isEmpty();

            Function<String, List<String>> without = command -> {
                redis.ask(client -> client.aclSetUser("onceguard", "-" + command));
                Reply list = app.get(LIST).send();
                List<String> seen = List.of(
                        app.post("/charge").newKey().outcome(),
                        app.get(HEALTH).outcome(),
                        list.status() + " " + list.json().path("inDoubt").size()
                                + (list.json().has("partial") ? " partial" : ""));
                redis.ask(client -> client.aclSetUser("onceguard", "+" + command));
                return seen;
            };
            assertThat(without.apply("get")).containsExactly("503 store_unavailable", "503", "503 0");
            assertThat(without.apply("time")).containsExactly("503 store_unavailable", "503", "503 0");
            assertThat(without.apply("scan")).containsExactly("201", "200", "503 0");
            assertThat(without.apply("getrange")).containsExactly("201", "200", "200 1");
            assertThat(without.apply("info")).containsExactly("201", "200", "200 1 partial");
            assertThat(app.bean(Engine.class).pending()).isZero();
        }
    }

    @Test
    void scriptsTouchOnlyTheKeysThatTheyDeclare() throws IOException {
        try (App app = start("lettuce");
                Socket monitor = new Socket(InetAddress.getLoopbackAddress(), redis.port)) {
            monitor.getOutputStream().write("MONITOR\r\n".getBytes(UTF_8));
            BufferedReader lines = new BufferedReader(new InputStreamReader(monitor.getInputStream(), UTF_8));
            assertThat(lines.readLine()).isEqualTo("+OK");
            Call token =
                    job.withoutKey(app, "/order").key(app.get("/token").send().text());
            Stream.of("fail", "error")
                    .forEach(script -> token.header("Script", script).send());
            assertThat(app.post(LIST + "/"
                                    + app.get(LIST)
                                            .send()
                                            .json()
                                            .at("/inDoubt/0/id")
                                            .asString())
                            .json("{\"resolution\":\"rerun\"}")
                            .outcome())
                    .isEqualTo("200");
            redis.ask(client -> client.echo(job.id + " is over"));

            String script = "";
            Set<String> commands = new HashSet<>();
            for (String line = lines.readLine(); !line.contains(job.id + " is over"); line = lines.readLine()) {
                Matcher inner = Pattern.compile(" lua] \"(?!SCAN|INFO)(\\w+)\" (\"[^\"]+\")")
                        .matcher(line);
                if (inner.find()) {
                    assertThat(script).contains(inner.group(2));
                    commands.add(inner.group(1));
                } else if (!line.contains(" lua] ")) {
                    script = line;
                }
            }
            assertThat(commands).contains("GET", "SET", "DEL", "GETRANGE");
        }
    }
}
