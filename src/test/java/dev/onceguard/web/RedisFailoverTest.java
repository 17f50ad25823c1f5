package dev.onceguard.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.engine.Engine;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.RedisCluster;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.RedisSentinel;
import dev.onceguard.testing.RedisTopology;
import dev.onceguard.testing.Reply;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.util.StringUtils;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.args.ClientType;
import redis.clients.jedis.args.ClusterFailoverOption;
import redis.clients.jedis.params.ClientKillParams;

@Tag("full")
@ParameterizedClass
@ValueSource(strings = {"jedis", "lettuce"})
@RequiredArgsConstructor
class RedisFailoverTest {
    private static final String ONE_REPLICA = "onceguard.redis.min-replicas=1";

    private final String driver;
    private final Job job = Job.create();

    private App start(RedisTopology redis, String setting) {
        return App.start(GuardedApp.class, redis.with("spring.data.redis.client-type=" + driver, setting));
    }

    @Test
    void keysSpreadOverAClusterAndMovingSlotsCausesNoSecondRun() {
        try (RedisCluster cluster = new RedisCluster();
                App app = start(cluster, "onceguard.lease=30s")) {
            RetryingLoad load = new RetryingLoad(app);
            load.awaitSuccesses();
            for (String pattern : List.of("idempotent:{idempotent:order:*", "idempotent:{??????????????????????}")) {
                assertThat(cluster.nodes).noneMatch(node -> node.ask(client -> client.keys(pattern))
                        .isEmpty());
            }
            IntStream.range(0, 1500).forEach(slot -> cluster.move(slot, cluster.nodes.get(0), cluster.nodes.get(1)));
            load.awaitSuccesses();

            assertThat(load.finish())
                    .isSubsetOf("200", "201", "200 replay", "201 replay", "409 in_progress", "503 store_unavailable");
            assertThat(load.sent).extracting(each -> each.job().runs()).containsOnly(1);
        }
    }

    @Test
    void aCallWaitsForItsSlotToEndItsMove() {
        try (RedisCluster cluster = new RedisCluster();
                App app = start(cluster, "onceguard.store-timeout=1m")) {
            Call call = job.at(app, "/charge");
            assertThat(call.outcome()).isEqualTo("201");
            RedisProcess from = cluster.nodes.stream()
                    .filter(node -> !node.ask(client -> client.keys("*{*")).isEmpty())
                    .findFirst()
                    .orElseThrow();
            RedisProcess to = cluster.nodes.get((cluster.nodes.indexOf(from) + 1) % 3);
            String key = from.ask(client -> client.keys("*{*")).iterator().next();
            int slot = ClusterSlotHashUtil.calculateSlot(key);
            to.ask(client -> client.clusterSetSlotImporting(slot, from.ask(Jedis::clusterMyId)));
            from.ask(client -> client.clusterSetSlotMigrating(slot, to.ask(Jedis::clusterMyId)));
            from.ask(client -> client.migrate("127.0.0.1", to.port, key, 0, 5000));

            CompletableFuture<Reply> repeat = call.start();
            await().until(() -> from.ask(client -> client.info("errorstats")).contains("errorstat_ASK"));
            cluster.move(slot, from, to);

            assertThat(repeat.join().outcome()).isEqualTo("201 replay");
        }
    }

    @Test
    void aClusterMayNameItsNodesByHostOrNotAtAll() {
        try (RedisCluster cluster = new RedisCluster()) {
            cluster.nodes.forEach(
                    node -> node.ask(client -> client.configSet("cluster-announce-hostname", "localhost")));
            await().until(() -> cluster.nodes.stream()
                    .allMatch(
                            node -> StringUtils.countOccurrencesOf(node.ask(Jedis::clusterNodes), ",localhost") == 3));
            for (String naming :
                    driver.equals("jedis") ? List.of("hostname") : List.of("hostname", "unknown-endpoint")) {
                cluster.nodes.forEach(
                        node -> node.ask(client -> client.configSet("cluster-preferred-endpoint-type", naming)));
                String seed = "spring.data.redis.cluster.nodes=localhost:" + cluster.nodes.get(0).port;
                try (App app = App.start(GuardedApp.class, "spring.data.redis.client-type=" + driver, seed)) {
                    assertThat(IntStream.range(0, 30)
                                    .mapToObj(i -> app.post("/charge").newKey().outcome()))
                            .containsOnly("201");
                }
            }
        }
    }

    @Test
    void onAClusterMinReplicasRefusesTheKeysOfAPrimaryWithNoReplica() {
        try (RedisCluster cluster = new RedisCluster()) {
            RedisProcess replica = cluster.addReplica(cluster.nodes.get(0));
            try (App app = start(cluster, ONE_REPLICA)) {
                Map<String, Integer> outcomes = new HashMap<>();
                await().until(() -> {
                    outcomes.merge(app.post("/charge").newKey().outcome(), 1, Integer::sum);
                    return outcomes.keySet().equals(Set.of("201", "503 store_unavailable"));
                });
                assertThat(replica.<Set<String>>ask(client -> client.keys("*{*")))
                        .hasSizeGreaterThanOrEqualTo(outcomes.get("201"));
            }
        }
    }

    @Test
    void aClusterReplicaIsFollowedAfterItsPrimaryDies() {
        assertReplicaIsFollowed(RedisProcess::kill);
    }

    @Test
    void aClusterReplicaIsFollowedAfterItsPrimaryFallsSilent() {
        assertReplicaIsFollowed(RedisProcess::freeze);
    }

    private void assertReplicaIsFollowed(Consumer<RedisProcess> fault) {
        try (RedisCluster cluster = new RedisCluster()) {
            RedisProcess old = cluster.nodes.get(1);
            RedisProcess replica = cluster.addReplica(old);
            try (App app = start(cluster, "onceguard.lease=30s")) {
                List<Call> calls = Stream.generate(() -> app.post("/charge").newKey())
                        .limit(40)
                        .toList();
                calls.forEach(call -> await().pollDelay(Duration.ZERO).until(call::outcome, "201"::equals));
                await().until(() -> replica.ask(Jedis::dbSize).equals(old.ask(Jedis::dbSize)));
                assertThat(replica.<Long>ask(Jedis::dbSize)).isPositive();

                fault.accept(old);
                replica.ask(client -> client.clusterFailover(ClusterFailoverOption.TAKEOVER));

                await().until(() ->
                        calls.stream().allMatch(call -> call.outcome().equals("201 replay")));
                await().until(() -> calls.stream()
                        .allMatch(call -> app.post("/charge").newKey().outcome().equals("201")));
            }
        }
    }

    @Test
    void withMinReplicasNoKeyRunsTwiceThroughAFailover() {
        try (RedisSentinel redis = new RedisSentinel();
                App app = start(redis, ONE_REPLICA)) {
            RetryingLoad load = new RetryingLoad(app);
            load.awaitSuccesses();
            RedisProcess old = redis.primary();
            old.kill();
            redis.awaitSuccessorOf(old);
            load.awaitSuccesses();
            assertThat(load.finish()).contains("503 store_unavailable").noneMatch(outcome -> outcome.startsWith("500"));
        }
    }

    @Test
    void theDocumentedPlannedFailoverLosesNothing() {
        try (RedisSentinel redis = new RedisSentinel("appendonly yes");
                App app = start(redis, "onceguard.lease=30s")) {
            RetryingLoad load = new RetryingLoad(app);
            load.awaitSuccesses();

            redis.failOverSafely();

            load.awaitSuccesses();
            assertThat(load.finish())
                    .isSubsetOf("200", "201", "200 replay", "201 replay", "409 in_progress", "503 store_unavailable");
            await().until(app.bean(Engine.class)::isIdle);
            assertThat(load.sent)
                    .extracting(each -> each.call().send().status())
                    .isSubsetOf(200, 201);
            assertThat(load.sent).extracting(each -> each.job().runs()).containsOnly(1);
        }
    }

    @ParameterizedTest
    @CsvSource({"0, 201, 2", "1, 503 store_unavailable, 1"})
    void aClaimThatNoReplicaHoldsAllowsASecondRunUnlessMinReplicasIsSet(int minReplicas, String first, int runs) {
        try (RedisSentinel redis = new RedisSentinel();
                App app = start(redis, "onceguard.redis.min-replicas=" + minReplicas)) {
            await().until(() -> app.post("/charge").newKey().outcome(), "201"::equals);
            RedisProcess old = redis.primary();
            List<RedisProcess> replicas = redis.nodes.subList(1, 3);
            replicas.forEach(RedisProcess::freeze);
            old.ask(client -> client.clientKill(new ClientKillParams().type(ClientType.REPLICA)));

            assertThat(job.at(app, "/charge").outcome()).isEqualTo(first);

            old.kill();
            replicas.forEach(RedisProcess::thaw);
            await().until(job.at(app, "/charge")::outcome, "201"::equals);
            assertThat(job.runs()).isEqualTo(runs);
        }
    }

    @Test
    void anUnconfirmedClaimIsReleasedAndReplaysGoOn() {
        try (RedisSentinel redis = new RedisSentinel();
                App app = start(redis, ONE_REPLICA)) {
            Call earlier = app.post("/charge").newKey();
            await().until(earlier::outcome, "201"::equals);
            String token = app.get("/token").send().text();
            redis.nodes.subList(1, 3).forEach(RedisProcess::freeze);

            assertThat(job.withoutKey(app, "/order").key(token).outcome()).isEqualTo("503 store_unavailable");

            assertThat(earlier.outcome()).isEqualTo("201 replay");
            await().until(app.bean(Engine.class)::isIdle);
            assertThat(job.runs()).isZero();

            redis.nodes.subList(1, 3).forEach(RedisProcess::thaw);
            await().until(job.withoutKey(app, "/order").key(token)::outcome, "200"::equals);
            assertThat(job.runs()).isOne();
        }
    }
}
