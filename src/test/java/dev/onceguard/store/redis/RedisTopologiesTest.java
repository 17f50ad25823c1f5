package dev.onceguard.store.redis;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Programs;
import dev.onceguard.testing.RedisClientApp;
import dev.onceguard.testing.RedisCluster;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.RedisSentinel;
import dev.onceguard.testing.RedisTopology;
import dev.onceguard.testing.TlsRedis;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import redis.clients.jedis.Jedis;

@Tag("full")
@ParameterizedClass(name = "{0} on {1}")
@MethodSource("combinations")
class RedisTopologiesTest extends RedisContract {
    private static RedisTopology topology;
    private static App client;

    @Parameter(0)
    String driver;

    @Parameter(1)
    String shape;

    static Stream<Arguments> combinations() {
        return Stream.of("tls", "cluster", "sentinel", "redis6", "redis8", "valkey")
                .flatMap(shape -> Stream.of(Arguments.of("jedis", shape), Arguments.of("lettuce", shape)));
    }

    @BeforeParameterizedClassInvocation
    static void start(String driver, String shape) {
        topology = switch (shape) {
            case "tls" -> new TlsRedis();
            case "cluster" -> new RedisCluster();
            case "sentinel" -> new RedisSentinel();
            default ->
                new RedisTopology.Standalone(new RedisProcess(
                        Programs.server(shape, shape.equals("valkey") ? "valkey-server" : "redis-server"), List.of()));
        };
        client = RedisClientApp.start(driver, topology.with());
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        client.close();
        topology.close();
    }

    @Override
    protected RedisConnectionFactory factory() {
        return client.bean(RedisConnectionFactory.class);
    }

    @Override
    protected List<Jedis> primaries() {
        return topology.primaries();
    }
}
