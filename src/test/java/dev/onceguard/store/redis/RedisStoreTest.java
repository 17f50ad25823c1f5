package dev.onceguard.store.redis;

import dev.onceguard.testing.App;
import dev.onceguard.testing.RedisClientApp;
import dev.onceguard.testing.SharedRedis;
import java.util.List;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import redis.clients.jedis.Jedis;

@ParameterizedClass
@ValueSource(strings = {"jedis", "lettuce"})
class RedisStoreTest extends RedisContract {
    private static App client;

    @Parameter
    String driver;

    @BeforeParameterizedClassInvocation
    static void connect(String driver) {
        client = RedisClientApp.start(driver, SharedRedis.property());
    }

    @AfterParameterizedClassInvocation
    static void disconnect() {
        client.close();
    }

    @Override
    protected RedisConnectionFactory factory() {
        return client.bean(RedisConnectionFactory.class);
    }

    @Override
    protected List<Jedis> primaries() {
        return List.of(new Jedis(SharedRedis.ADDRESS));
    }
}
