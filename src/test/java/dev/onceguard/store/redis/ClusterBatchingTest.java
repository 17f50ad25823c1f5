package dev.onceguard.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.App;
import dev.onceguard.testing.RedisClientApp;
import dev.onceguard.testing.RedisCluster;
import dev.onceguard.testing.RedisProcess;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.StringUtils;
import redis.clients.jedis.Jedis;

@Tag("full")
class ClusterBatchingTest {
    /** In the first primary's slots. */
    private static final String KEY = "b";

    @AutoClose
    private final RedisCluster cluster = new RedisCluster();

    @ParameterizedTest
    @ValueSource(strings = {"jedis", "lettuce"})
    void callsAreBatchedBeforeAndAfterTheirSlotMoves(String driver) {
        RedisProcess first = cluster.nodes.get(0);
        RedisProcess second = cluster.nodes.get(1);
        try (App client = RedisClientApp.start(driver, cluster.with());
                ScriptRunner runner =
                        ScriptRunner.open(client.bean(RedisConnectionFactory.class), Duration.ofSeconds(30), 0)) {
            awaitBatching(runner, first);

            cluster.move(ClusterSlotHashUtil.calculateSlot(KEY), first, second);

            assertThat(issue(runner).join()).asString(UTF_8).isEqualTo("Y");
            assertThat(second.<Boolean>ask(redis -> redis.exists(KEY))).isTrue();
            awaitBatching(runner, second);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"jedis", "lettuce"})
    void aClusterThatAnnouncesHostNamesMakesNoDifference(String driver) {
        cluster.nodes.forEach(node -> node.ask(client -> client.configSet(
                Map.of("cluster-announce-hostname", "localhost", "cluster-preferred-endpoint-type", "hostname"))));
        await().until(() -> cluster.nodes.stream()
                .allMatch(node -> StringUtils.countOccurrencesOf(node.ask(Jedis::clusterNodes), ",localhost") == 3));
        String seed = "spring.data.redis.cluster.nodes=localhost:" + cluster.nodes.get(0).port;
        try (App client = RedisClientApp.start(driver, seed);
                ScriptRunner runner =
                        ScriptRunner.open(client.bean(RedisConnectionFactory.class), Duration.ofSeconds(30), 0)) {
            awaitBatching(runner, cluster.nodes.get(0));
        }
    }

    /** Only the guard's own connection sends the probe, which is an EVAL of a script that no other call has. */
    private static void awaitBatching(ScriptRunner runner, RedisProcess primary) {
        String probe = primary.ask(redis -> redis.scriptLoad("return 'Y'"));
        primary.ask(Jedis::scriptFlush);
        await().pollInterval(Duration.ofMillis(200)).until(() -> {
            List<CompletableFuture<byte[]>> calls =
                    IntStream.range(0, 20).mapToObj(i -> issue(runner)).toList();
            calls.forEach(CompletableFuture::join);
            return primary.<Boolean>ask(redis -> redis.scriptExists(probe));
        });
    }

    private static CompletableFuture<byte[]> issue(ScriptRunner runner) {
        byte[][] arguments = {KEY.getBytes(UTF_8), "HI".getBytes(UTF_8), "60000".getBytes(UTF_8)};
        return runner.run(new ScriptCall(Script.ISSUE, 1, arguments)).orTimeout(30, SECONDS);
    }
}
