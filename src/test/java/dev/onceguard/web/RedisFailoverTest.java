package dev.onceguard.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.RedisCluster;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.RedisSentinel;
import dev.onceguard.testing.RedisTopology;
import java.time.Duration;
import java.util.List;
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
            assertThatThrownBy(() -> start(cluster, ONE_REPLICA)).hasStackTraceContaining("min-replicas needs WAIT");
        }
    }

    @Test
    void aClusterReplicaIsFollowedAfterItsPrimaryDies() {
        assertReplicaIsFollowed(RedisProcess::kill, "onceguard.lease=30s");
    }

    @Test
    void withAShortDriverTimeoutAClusterReplicaIsFollowedAfterItsPrimaryFallsSilent() {
        assertReplicaIsFollowed(RedisProcess::freeze, "spring.data.redis.timeout=1s");
    }

    private void assertReplicaIsFollowed(Consumer<RedisProcess> fault, String setting) {
        try (RedisCluster cluster = new RedisCluster()) {
            RedisProcess old = cluster.nodes.get(1);
            RedisProcess replica = cluster.addReplica(old);
            try (App app = start(cluster, setting)) {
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
    void aNewPrimaryIsFollowedWhileTheOldOneStillTakesWrites() {
        try (RedisSentinel redis = new RedisSentinel();
                App app = start(redis, "onceguard.lease=30s")) {
            await().until(() -> app.post("/charge").newKey().outcome(), "201"::equals);
            RedisProcess old = redis.primary();
            // The sentinel can neither demote it nor close its sockets.
            old.ask(client -> client.aclSetUser("default", "-slaveof", "-replicaof", "-client|kill"));

            redis.failOver();

            RedisProcess successor = redis.primary();
            long before = successor.ask(Jedis::dbSize);
            await().until(() -> app.post("/charge").newKey().outcome().equals("201")
                    && successor.<Long>ask(Jedis::dbSize) > before);
            assertThat(old.<String>ask(client -> client.info("replication"))).contains("role:master");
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
            await().until(app.bean(StoreClient.class)::isIdle);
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
            await().until(() -> redis.primary().ask((Jedis client) -> client.exists("idempotent:" + token)));
            assertThat(job.runs()).isZero();
        }
    }
}
