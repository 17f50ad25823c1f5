package dev.onceguard.pressure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.service.dev.LocalRedis;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Ports;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.web.GuardedApp;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.data.redis.autoconfigure.JedisClientConfigurationBuilderCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import redis.clients.jedis.ClientSetInfoConfig;
import redis.clients.jedis.Jedis;
import tools.jackson.databind.JsonNode;

/** Three shards behind twemproxy, which looks like one server. */
@Tag("full")
class ShardingProxyTest {
    @Test
    void everyShardIsJudgedAndListedAndOneThatIsDownIsAnError(@TempDir Path directory) throws IOException {
        List<RedisProcess> shards = Stream.generate(RedisProcess::new).limit(3).toList();
        int port = Ports.free();
        Path config = Files.writeString(
                directory.resolve("proxy.yml"),
                "pool:\n  listen: 127.0.0.1:" + port + "\n  redis: true\n  hash_tag: \"{}\"\n  servers:\n"
                        + shards.stream()
                                .map(shard -> "   - 127.0.0.1:" + shard.port + ":1\n")
                                .collect(Collectors.joining()));
        Process proxy = new ProcessBuilder(
                        LocalRedis.onPath("nutcracker")
                                .orElse(Path.of("/usr/sbin/nutcracker"))
                                .toString(),
                        "-c",
                        config.toString(),
                        "-a",
                        "127.0.0.1",
                        "-s",
                        "" + Ports.free())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        try (App app = startOnceEveryShardPersists(port, shards)) {
            await().until(() -> app.post("/charge").newKey().outcome(), "201"::equals);
            Set<String> keys = Stream.generate(() -> Job.create().id).limit(30).collect(Collectors.toSet());
            keys.forEach(key ->
                    app.post("/charge").key(key).header("Script", "timeout").send());
            assertThat(shards).filteredOn(shard -> shard.ask(Jedis::dbSize) > 0).hasSizeGreaterThan(1);

            JsonNode page = app.get("/actuator/onceguard").send().json();
            assertThat(page.propertyNames()).containsExactly("inDoubt");
            assertThat(page.get("inDoubt"))
                    .extracting(run -> run.get("key").asString())
                    .containsExactlyInAnyOrderElementsOf(keys);
            shards.get(1).kill();
            assertThat(app.get("/actuator/onceguard").outcome()).isEqualTo("503");
        } finally {
            proxy.destroyForcibly();
            shards.forEach(RedisProcess::close);
        }
    }

    private static App startOnceEveryShardPersists(int port, List<RedisProcess> shards) {
        Supplier<App> start = () -> App.start(
                Application.class,
                "spring.data.redis.url=redis://127.0.0.1:" + port,
                "spring.data.redis.client-type=jedis",
                "onceguard.redis.accept-loss=false",
                "management.endpoints.web.exposure.include=onceguard");
        for (RedisProcess shard : shards) {
            shards.forEach(
                    each -> each.ask(client -> client.configSet("appendonly", each.equals(shard) ? "no" : "yes")));
            assertThatThrownBy(() -> start.get().close()).hasMessageContaining("appendonly yes");
        }
        shards.forEach(each -> each.ask(client -> client.configSet("appendonly", "yes")));
        return start.get();
    }

    @Import(GuardedApp.class)
    static class Application {
        /** twemproxy hangs up on the greetings that the drivers send by default. */
        @Bean
        JedisClientConfigurationBuilderCustomizer noHandshake() {
            return jedis -> jedis.customizeClientConfig(
                    config -> config.serverDefaultProtocol().clientSetInfoConfig(ClientSetInfoConfig.DISABLED));
        }
    }
}
