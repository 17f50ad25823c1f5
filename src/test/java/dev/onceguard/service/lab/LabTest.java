package dev.onceguard.service.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.service.OnceguardApplication;
import dev.onceguard.service.TokenService;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Reply;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.core.simple.JdbcClient;
import redis.clients.jedis.Jedis;
import tools.jackson.databind.JsonNode;

@Tag("full")
class LabTest {
    private static final String RACE =
            "/idempotent/testInterface2?tokens=100&requests=800&threads=32&workMillis=1&strategy=";

    @AutoClose
    static final RedisProcess redis = new RedisProcess();

    @AutoClose
    static final App service = App.start(OnceguardApplication.class, redis.property(), LabCalls.NO_POLLING);

    static Stream<String> guarded() {
        return Stream.of(
                "synchronized", "token-lock", "business-lock", "lua", "unique-index", "row-lock", "check-then-insert");
    }

    @ParameterizedTest
    @MethodSource("guarded")
    void eachGuardedStrategyRunsEveryTokenOnceAndCleansUp(String strategy) {
        redis.ask(Jedis::flushAll);
        service.bean(JdbcClient.class).sql("DELETE FROM lab_tokens").update();

        JsonNode report = service.get(RACE + strategy).send().json();

        assertThat(Stream.of("strategy", "executed", "rejected", "duplicateExecutions")
                        .map(name -> report.get(name).asString()))
                .containsExactly(strategy, "100", "700", "0");
        assertThat(report.get("attempts")
                        .valueStream()
                        .filter(attempt -> attempt.get("outcome").asString().equals("executed"))
                        .map(attempt -> attempt.get("token"))
                        .distinct())
                .hasSize(100);
        assertThat(report.get("p50Millis").asDouble())
                .isPositive()
                .isLessThanOrEqualTo(report.get("p99Millis").asDouble());
        assertThat(redis.<Set<String>>ask(client -> client.keys("*"))).isEmpty();
        assertThat(service.bean(JdbcClient.class)
                        .sql("SELECT token FROM lab_tokens")
                        .query()
                        .singleColumn())
                .isEmpty();
    }

    @ParameterizedTest
    @MethodSource("guarded")
    void eachPutsTheTokenBackAfterAFailure(String strategy) {
        String token = LabCalls.token(service, strategy);
        assertThat(Stream.of(token + "&fail=true", token, token))
                .extracting(query -> TokenService.spend(service, query).outcome())
                .containsExactly("500", "200", "409 duplicate");
    }

    @Test
    void unguardedRunsTwiceWhenBothReadBeforeEitherDeletes() {
        Call call = LabCalls.spend(service, "unguarded");
        assertThat(LabCalls.raceAtRedis(redis, call, call)).containsExactly("200", "200");
    }

    @Test
    void theReportCountsUnguardedsSecondRuns() {
        JsonNode report = await().until(
                        () -> service.get(RACE + "unguarded").send().json(),
                        each -> each.get("duplicateExecutions").asInt() > 0);
        assertThat(report.get("executed").asInt())
                .isEqualTo(100 + report.get("duplicateExecutions").asInt());
    }

    @Test
    void anUnknownStrategyListsTheKnownOnesAndARivalCannotSpendARealToken() {
        Reply reply = service.get(RACE + "luck").send();
        assertThat(reply.status()).isEqualTo(400);
        assertThat(reply.text()).contains(guarded().toList());

        String real = TokenService.issue(service);
        assertThat(TokenService.spend(service, real + "&strategy=unguarded").outcome())
                .isEqualTo("409 duplicate");
        assertThat(TokenService.spend(service, real).outcome()).isEqualTo("200");
    }

    @ParameterizedTest
    @MethodSource("guarded")
    void onlyItsOwnIdStopsARaceAndTheNextRaceThenRuns(String strategy) {
        redis.ask(Jedis::flushAll);
        CompletableFuture<Reply> slow = service.get(
                        "/idempotent/testInterface2?tokens=3&threads=2&workMillis=10000&race=7&strategy=" + strategy)
                .start();
        await().until(LabCalls::workIsRunning);

        stop(8);
        Reply refused = service.get(RACE + strategy).send();
        assertThat(refused.outcome()).isEqualTo("409 in_progress");
        assertThat(refused.text()).contains("Another race is running", "\"retryable\":true");
        assertThat(refused.header("Retry-After")).isEqualTo("1");
        assertThat(service.get(RACE + strategy)
                        .header("Accept-Language", "zh-CN")
                        .send()
                        .text())
                .contains("另一场竞速");

        stop(7);
        assertThat(slow.join().outcome()).isEqualTo("503 race_stopped");
        assertThat(LabCalls.workIsRunning()).isFalse();
        assertThat(service.get(RACE + strategy).send().json().get("executed").asInt())
                .isEqualTo(100);
    }

    private static void stop(int id) {
        assertThat(Call.to(service.port(), "DELETE", "/lab/races/" + id).outcome())
                .isEqualTo("204");
    }

    @ParameterizedTest
    @ValueSource(strings = {"unguarded", "token-lock", "lua", "row-lock"})
    void theFirstRaceAfterRedisRestartsRuns(String strategy) {
        // This fills the pool with connections for the restart to break.
        assertThat(service.get(RACE + "unguarded").outcome()).isEqualTo("200");
        redis.kill();
        redis.start();
        assertThat(service.get(RACE + strategy).outcome()).isEqualTo("200");
    }

    @Test
    void aRaceRunsWhenAnotherRequestHasAlreadyMetTheRestart() {
        assertThat(service.get(RACE + "unguarded").outcome()).isEqualTo("200");
        redis.kill();
        redis.start();
        // The pool lends its newest connection first, so a live one now hides the dead ones.
        await().ignoreExceptions()
                .until(() -> !service.bean(StringRedisTemplate.class).hasKey("absent"));
        assertThat(service.get(RACE + "unguarded").outcome()).isEqualTo("200");
    }

    @Test
    void aFileThatThePageLacksIsNotFound() {
        assertThat(service.get("/lab/missing.js").outcome()).isEqualTo("404");
        assertThat(service.get("/").send().header("Content-Security-Policy")).startsWith("default-src 'self'");
    }

    @Test
    void theLabCanBeRemoved() {
        try (App plain = App.start(OnceguardApplication.class, redis.property(), "onceguard.lab.enabled=false")) {
            String payment = "/lab/payments/" + UUID.randomUUID();
            List<Call> calls = new ArrayList<>();
            Stream.of("/", "/lab/page.js", "/lab/clients/js/index.js", "/lab/orders/count", "/lab/entrants")
                    .forEach(path -> calls.add(service.get(path)));
            calls.add(service.get(RACE + "lua"));
            calls.add(Call.to(service.port(), "DELETE", "/lab/races/1"));
            calls.add(service.get(payment));
            Stream.of("guarded", "unguarded")
                    .forEach(route -> calls.add(
                            service.post("/lab/checkout/" + route).newKey().form("fault=NONE")));
            assertThat(calls).allSatisfy(call -> {
                assertThat(call.send().status()).isBetween(200, 204);
                assertThat(call.at(plain.port()).outcome()).isEqualTo("404");
            });
            assertThat(plain.context().getBeanDefinitionNames())
                    .extracting(name -> String.valueOf(plain.context().getType(name)))
                    .noneMatch(type -> type.contains(Lab.class.getPackageName()));
            assertThat(TokenService.spend(plain, TokenService.issue(plain) + "&strategy=unguarded")
                            .outcome())
                    .isEqualTo("400 parameter_invalid");
            assertThat(LabCalls.spend(plain, "lua").outcome()).isEqualTo("200");
        }
    }
}
