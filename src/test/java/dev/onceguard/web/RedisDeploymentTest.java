package dev.onceguard.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.SecuredRedis;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.data.redis.autoconfigure.JedisClientConfigurationBuilderCustomizer;
import org.springframework.boot.data.redis.autoconfigure.LettuceClientConfigurationBuilderCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;
import reactor.core.publisher.Mono;
import redis.clients.jedis.DefaultRedisCredentials;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.args.ClientType;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.params.ClientKillParams;

/** Redis as it is deployed: secured, behind sentinels, as a cluster, and with credentials that come from elsewhere. */
@Tag("full")
@ParameterizedClass
@ValueSource(strings = {"jedis", "lettuce"})
@RequiredArgsConstructor
class RedisDeploymentTest {
    private static final String HEALTH = "/actuator/health/onceguard";

    private final String driver;

    private App start(Class<?> source, String... properties) {
        return App.start(
                source,
                Stream.concat(
                                Stream.of(
                                        "spring.data.redis.client-type=" + driver,
                                        "management.endpoints.web.exposure.include=health,onceguard",
                                        "management.endpoint.health.show-details=always"),
                                Stream.of(properties))
                        .toArray(String[]::new));
    }

    private static void awaitService(App app) {
        await().until(() -> app.post("/charge").newKey().outcome(), "201"::equals);
    }

    private static void assertListsADoubt(App app) {
        Job.create().at(app, "/charge").header("Script", "timeout").send();
        Reply list = app.get("/actuator/onceguard").send();
        assertThat(list.status()).as(list.text()).isEqualTo(200);
        assertThat(list.json().get("inDoubt")).hasSize(1);
    }

    @Test
    void aFrozenFirstSentinelStopsNeitherANewSocketNorTheMoveToANewPrimary() {
        try (SecuredRedis redis = SecuredRedis.sentinel();
                App app = start(GuardedApp.class, redis.with())) {
            RedisProcess old = redis.nodes.get(0);
            RedisProcess successor = redis.nodes.get(1);
            awaitService(app);

            redis.sentinels.get(0).freeze();
            assertThat(old.<Long>ask(client -> client.clientKill(new ClientKillParams().user("onceguard"))))
                    .isPositive();
            // Less than the minute after which Lettuce itself gives a sentinel up.
            await().atMost(Duration.ofSeconds(40))
                    .until(() -> app.post("/charge").newKey().outcome(), "201"::equals);

            // The sentinels can neither demote the old primary nor close its sockets.
            old.ask(client -> client.aclSetUser("default", "-slaveof", "-replicaof", "-client|kill"));
            await().ignoreException(JedisDataException.class)
                    .until(() -> redis.sentinels.get(1).ask(client -> client.sentinelFailover("main")), "OK"::equals);
            await().until(() ->
                    successor.ask(client -> client.info("replication")).contains("role:master"));
            long before = successor.ask(Jedis::dbSize);
            await().until(() -> app.post("/charge").newKey().outcome().equals("201")
                    && successor.<Long>ask(Jedis::dbSize) > before);
            assertThat(old.<String>ask(client -> client.info("replication"))).contains("role:master");
        }
    }

    @Test
    void withNoSentinelAnOpenSocketIsKeptButNoneIsOpened() {
        try (SecuredRedis redis = SecuredRedis.sentinel();
                App app = start(GuardedApp.class, redis.with())) {
            awaitService(app);

            redis.sentinels.forEach(RedisProcess::kill);
            assertThat(app.post("/charge").newKey().outcome()).isEqualTo("201");

            redis.nodes.get(0).ask(client -> client.clientKill(new ClientKillParams().user("onceguard")));
            assertThat(app.post("/charge").newKey().outcome()).isEqualTo("503 store_unavailable");
        }
    }

    @Test
    void theDocumentedUserIsEnoughUnderSentinelWithMinReplicas() {
        try (SecuredRedis redis = SecuredRedis.sentinel();
                App app = start(GuardedApp.class, redis.with("onceguard.redis.min-replicas=1"))) {
            assertEverythingWorks(app, redis);
        }
    }

    @Test
    void theDocumentedUserIsEnoughOnClusterAndForBootsOwnHealth() {
        try (SecuredRedis redis = SecuredRedis.cluster();
                App app = start(GuardedApp.class, redis.with())) {
            assertEverythingWorks(app, redis);
        }
    }

    private static void assertEverythingWorks(App app, SecuredRedis redis) {
        await().until(app.get(HEALTH)::outcome, "200"::equals);
        assertThat(app.get("/actuator/health/redis").send().text()).contains("\"UP\"");
        for (int i = 0; i < 20; i++) {
            Call call = app.post("/charge").newKey();
            assertThat(List.of(call.outcome(), call.outcome())).containsExactly("201", "201 replay");
        }
        assertListsADoubt(app);
        assertThat(redis.nodes.get(0).<String>ask(Jedis::clientList).lines())
                .filteredOn(client -> client.contains("cmd=eval"))
                .isNotEmpty()
                .allMatch(client -> client.contains("user=onceguard"));
    }

    @Test
    void aClusterOfOneShardThatIsReachedAsStandaloneListsItsDoubts() {
        try (RedisProcess redis = new RedisProcess("cluster-enabled yes")) {
            redis.ask(
                    client -> client.clusterAddSlots(IntStream.range(0, 16_384).toArray()));
            await().until(() -> redis.ask(Jedis::clusterInfo).contains("cluster_state:ok"));
            try (App app = start(GuardedApp.class, redis.property())) {
                IntStream.range(0, 3).forEach(i -> awaitService(app));
                assertListsADoubt(app);
            }
        }
    }

    @Test
    void aForbiddenWaitTakesHealthDownAndLeavesNoClaimBehind() {
        try (RedisProcess redis = new RedisProcess("repl-diskless-sync-delay 0");
                RedisProcess replica = new RedisProcess("replicaof 127.0.0.1 " + redis.port);
                App app = start(
                        GuardedApp.class, redis.property(), "onceguard.redis.min-replicas=1", "onceguard.lease=10m")) {
            awaitService(app);
            assertThat(replica.<Long>ask(Jedis::dbSize)).isPositive();
            Call call = app.post("/charge").newKey();

            redis.ask(client -> client.aclSetUser("default", "-wait"));
            assertThat(call.outcome()).isEqualTo("503 store_unavailable");
            assertThat(app.get(HEALTH).send().text()).contains("DOWN", "WAIT");

            redis.ask(client -> client.aclSetUser("default", "+wait"));
            await().until(call::outcome, "201"::equals);
            await().until(app.get(HEALTH)::outcome, "200"::equals);
        }
    }

    @Test
    void aConnectionWhoseCredentialsTakeLongerThanTheTimeoutIsUsedOnceItIsThere() {
        try (RedisProcess redis = new RedisProcess("requirepass " + SlowCredentials.PASSWORD);
                App app = start(SlowCredentials.class, redis.property(), "onceguard.store-timeout=2s")) {
            awaitService(app);
            redis.ask(client -> client.auth(SlowCredentials.PASSWORD)
                    + client.clientKill(new ClientKillParams().type(ClientType.NORMAL)));

            awaitService(app);
            await().until(app.get(HEALTH)::outcome, "200"::equals);
        }
    }

    @Import(GuardedApp.class)
    static class SlowCredentials {
        static final String PASSWORD = "test-only";

        private static Mono<String> password() {
            return Mono.just(PASSWORD).delayElement(Duration.ofMillis(2500));
        }

        @Bean
        JedisClientConfigurationBuilderCustomizer slowJedis() {
            return jedis -> jedis.customizeClientConfig(config -> config.credentialsProvider(() ->
                    new DefaultRedisCredentials(null, password().toFuture().join())));
        }

        @Bean
        LettuceClientConfigurationBuilderCustomizer slowLettuce() {
            return lettuce -> lettuce.redisCredentialsProviderFactory(new RedisCredentialsProviderFactory() {
                @Override
                public RedisCredentialsProvider createCredentialsProvider(RedisConfiguration configuration) {
                    return () -> password().map(password -> RedisCredentials.just(null, password));
                }
            });
        }
    }
}
