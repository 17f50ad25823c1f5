package dev.onceguard.service.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.service.OnceguardApplication;
import dev.onceguard.service.TokenService;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Reply;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import redis.clients.jedis.Jedis;
import tools.jackson.databind.JsonNode;

class LabTest {
    private static final String RACE =
            "/idempotent/testInterface2?tokens=100&requests=800&threads=32&workMillis=1&strategy=";

    @AutoClose
    static final RedisProcess redis = new RedisProcess();

    @AutoClose
    static final App service = App.start(OnceguardApplication.class, redis.property());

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
        String token = service.get("/idempotent/generatorToken?businessType=pay_order&strategy=" + strategy)
                        .send()
                        .json()
                        .get("token")
                        .asString()
                + "&strategy=" + strategy;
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

    @Test
    void theLabCanBeRemoved() {
        try (App plain = App.start(OnceguardApplication.class, redis.property(), "onceguard.lab.enabled=false")) {
            assertThat(Stream.of("/", "/lab/page.js", "/lab/orders/count", RACE + "lua"))
                    .extracting(path -> plain.get(path).outcome())
                    .containsOnly("404");
            assertThat(TokenService.spend(plain, TokenService.issue(plain) + "&strategy=unguarded")
                            .outcome())
                    .isEqualTo("400 parameter_invalid");
            assertThat(LabCalls.spend(plain, "lua").outcome()).isEqualTo("200");
        }
    }
}
