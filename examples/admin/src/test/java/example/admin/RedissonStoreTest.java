package example.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.record.Submission;
import dev.onceguard.store.redis.RedisContract;
import dev.onceguard.testing.App;
import dev.onceguard.testing.RedisProcess;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.RedisConnectionUtils;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.data.redis.serializer.RedisSerializer;
import redis.clients.jedis.Jedis;

/** The contract on Redisson's factory, while a JSON template holds a MULTI open on the test's thread. */
class RedissonStoreTest extends RedisContract {
    @AutoClose
    static final RedisProcess redis = RedisProcess.installed();

    @AutoClose
    static final App admin = App.start(
            AdminApplication.class, "spring.data.redis.host=127.0.0.1", "spring.data.redis.port=" + redis.port);

    private final RedisTemplate<Object, Object> template = new RedisTemplate<>();

    @BeforeEach
    void openMulti() {
        template.setConnectionFactory(factory());
        template.setDefaultSerializer(RedisSerializer.json());
        template.setEnableTransactionSupport(true);
        template.afterPropertiesSet();
        RedisConnectionUtils.bindConnection(factory());
        template.multi();
    }

    @AfterEach
    void closeMulti() {
        template.discard();
        RedisConnectionUtils.unbindConnection(factory());
    }

    @Override
    protected RedisConnectionFactory factory() {
        return admin.bean(org.redisson.spring.data.connection.RedissonConnectionFactory.class);
    }

    @Override
    protected List<Jedis> primaries() {
        return List.of(redis.client());
    }

    @Test
    void aClaimIsNotQueuedInTheTemplatesTransaction() {
        template.opsForValue().set("queued", List.of(1));
        Submission key = running(key()).submission();
        assertThat(redis.<Set<String>>ask(client -> client.keys("*queued*"))).isEmpty();
        assertThat(retry(key)).isEqualTo(IN_PROGRESS);
    }
}
