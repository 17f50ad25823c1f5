package dev.onceguard.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.testing.App;
import dev.onceguard.testing.RedisClientApp;
import dev.onceguard.testing.RedisProcess;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisSocketConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import redis.clients.jedis.args.ClientType;
import redis.clients.jedis.params.ClientKillParams;

/** The guard's own Lettuce client goes where the application's does, and leaves that one alone. */
@Tag("full")
class LettuceDriverTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    @AutoClose
    private final RedisProcess redis = new RedisProcess("unixsocket redis.sock");

    private void assertReaches(RedisConfiguration configuration, int database) {
        LettuceConnectionFactory factory = new LettuceConnectionFactory(configuration);
        factory.start();
        try {
            try (ScriptRunner runner = ScriptRunner.open(factory, TIMEOUT, 0)) {
                assertThat(runner.run(Writes.set("key", 1, 0))).succeedsWithin(TIMEOUT);
            }
            assertThat(redis.<String>ask(client -> client.select(database) + " " + client.exists("key")))
                    .isEqualTo("OK true");
            assertThat(factory.getRequiredNativeClient().getOptions().isAutoReconnect())
                    .isTrue();
            assertThat(factory.getRequiredNativeClient()
                            .getResources()
                            .eventExecutorGroup()
                            .isShuttingDown())
                    .isFalse();
            try (RedisConnection connection = factory.getConnection()) {
                assertThat(connection.ping()).isEqualTo("PONG");
            }
        } finally {
            factory.destroy();
        }
    }

    @Test
    void itUsesTheApplicationsDatabase() {
        assertReaches(LettuceConnectionFactory.createRedisConfiguration("redis://127.0.0.1:" + redis.port + "/3"), 3);
    }

    @Test
    void itUsesTheApplicationsUnixSocket() {
        assertReaches(
                new RedisSocketConfiguration(
                        redis.directory.resolve("redis.sock").toString()),
                0);
    }

    @Test
    void itFollowsAFactoryThatIsStoppedAndStartedWithAnotherPassword() {
        LettuceConnectionFactory factory = new LettuceConnectionFactory("127.0.0.1", redis.port);
        factory.start();
        try (ScriptRunner runner = ScriptRunner.open(factory, TIMEOUT, 0)) {
            assertThat(runner.run(Writes.set("key", 1, 0))).succeedsWithin(TIMEOUT);
            factory.stop();
            redis.ask(client -> client.configSet("requirepass", "new")
                    + client.clientKill(new ClientKillParams().type(ClientType.NORMAL)));
            factory.getStandaloneConfiguration().setPassword("new");
            factory.start();

            assertThat(runner.run(Writes.set("key", 1, 0))).succeedsWithin(TIMEOUT);
        } finally {
            factory.destroy();
        }
    }

    /** A context stops the factory before it closes the store. The shared threads then end in a race with the guard's client. */
    @RepeatedTest(10)
    @Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void itClosesAfterTheApplicationsClient() {
        try (App client = RedisClientApp.start("lettuce", "spring.data.redis.port=" + redis.port);
                ScriptRunner runner = ScriptRunner.open(client.bean(LettuceConnectionFactory.class), TIMEOUT, 0)) {
            assertThat(runner.run(Writes.set("key", 1, 0))).succeedsWithin(TIMEOUT);
            client.bean(LettuceConnectionFactory.class).stop();
        }
    }

    /** Such a factory reports the default address. No runner of the guard's own may be opened, since it would go there. */
    @Test
    void aStaticListOfNodesIsLeftToSpringData() {
        LettuceConnectionFactory factory =
                new LettuceConnectionFactory(new RedisStaticMasterReplicaConfiguration("127.0.0.1", redis.port));
        factory.getStandaloneConfiguration().setPort(redis.port);
        factory.start();
        try (ScriptRunner runner = ScriptRunner.open(factory, TIMEOUT, 0)) {
            assertThat(runner).isInstanceOf(SpringDataRunner.class);
            assertThatThrownBy(() -> ScriptRunner.open(factory, TIMEOUT, 1))
                    .hasMessageContaining("min-replicas needs WAIT");
        } finally {
            factory.destroy();
        }
    }
}
