package dev.onceguard.service;

import static dev.onceguard.service.TokenService.issue;
import static dev.onceguard.service.TokenService.spend;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.engine.Engine;
import dev.onceguard.record.RecordState;
import dev.onceguard.store.RecordId;
import dev.onceguard.testing.App;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Together;
import java.time.Duration;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@ValueSource(strings = {"jedis", "lettuce"})
@RequiredArgsConstructor
@Tag("full")
class RedisOutageTest {
    private final String driver;

    @AutoClose
    private final RedisProcess redis = RedisProcess.durable();

    private App start() {
        // The driver would wait far longer than the store timeout.
        return App.start(
                OnceguardApplication.class,
                redis.property(),
                "spring.data.redis.client-type=" + driver,
                "spring.data.redis.timeout=60s");
    }

    @Test
    void whileRedisIsFrozenNoWorkStartsAndTokensSurvive() {
        survives(redis::freeze, redis::thaw);
    }

    @Test
    void whileRedisIsDownNoWorkStartsAndTokensSurvive() {
        survives(redis::kill, redis::start);
    }

    private void survives(Runnable fault, Runnable cure) {
        try (App service = start()) {
            spend(service, issue(service)).send();
            List<String> tokens = Together.run(40, i -> issue(service));
            fault.run();

            // Work that started would outlast the client's patience.
            List<Reply> replies = Together.run(
                    40, i -> service.get("/idempotent/testInterface?workMillis=10000&token=" + tokens.get(i))
                            .timeout(Duration.ofSeconds(8))
                            .send());

            assertThat(replies).extracting(Reply::outcome).containsOnly("503 store_unavailable");
            assertThat(replies.get(0).header("Retry-After")).isEqualTo("1");
            cure.run();
            // No request prompts these releases, as when the retries go to another instance.
            await().atMost(Duration.ofSeconds(30)).until(service.bean(Engine.class)::isIdle);
            assertThat(tokens)
                    .extracting(token -> service.bean(Engine.class)
                            .records
                            .read(RecordId.ofToken(token), 0)
                            .join()
                            .state())
                    .containsOnly(RecordState.FREE);
            await().atMost(Duration.ofSeconds(30))
                    .until(
                            () -> service.get("/idempotent/generatorToken?businessType=pay_order")
                                    .outcome(),
                            "200"::equals);
            assertThat(tokens)
                    .extracting(token -> spend(service, token).outcome())
                    .containsOnly("200");
        }
    }
}
