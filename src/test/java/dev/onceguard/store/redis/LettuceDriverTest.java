package dev.onceguard.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.RedisProcess;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisSocketConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** The guard's own Lettuce client goes where the application's does, and leaves that one alone. */
class LettuceDriverTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    @AutoClose
    private final RedisProcess redis = new RedisProcess("unixsocket redis.sock");

    private void assertReaches(RedisConfiguration configuration, int database) {
        LettuceConnectionFactory factory = new LettuceConnectionFactory(configuration);
        factory.start();
        try {
            try (ScriptRunner runner = ScriptRunner.open(factory, TIMEOUT, 0)) {
                byte[][] arguments = {"key".getBytes(UTF_8), "value".getBytes(UTF_8), "600000".getBytes(UTF_8)};
                assertThat(runner.run(new ScriptCall(Script.ISSUE, 1, arguments)))
                        .succeedsWithin(TIMEOUT);
            }
            assertThat(redis.<String>ask(client -> client.select(database) + " " + client.get("key")))
                    .isEqualTo("OK value");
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

    /** Such a factory reports the default address. No runner of the guard's own may be opened, since it would go there. */
    @Test
    void aStaticListOfNodesIsLeftToSpringData() {
        LettuceConnectionFactory factory =
                new LettuceConnectionFactory(new RedisStaticMasterReplicaConfiguration("127.0.0.1", redis.port));
        factory.getStandaloneConfiguration().setPort(redis.port);
        factory.start();
        try (ScriptRunner runner = ScriptRunner.open(factory, TIMEOUT, 0)) {
            assertThat(runner).isInstanceOf(SpringDataRunner.class);
        } finally {
            factory.destroy();
        }
    }
}
