package example.checkout;

import dev.onceguard.testing.RedisProcess;
import org.junit.jupiter.api.AfterAll;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/** Here the record does not commit with the order, so a crash during the save waits for a person. */
@DirtiesContext
class RedisCrashTest extends CrashTest {
    private static final RedisProcess redis = RedisProcess.installed();

    @DynamicPropertySource
    static void store(DynamicPropertyRegistry properties) {
        properties.add("onceguard.store", () -> "redis");
        properties.add("spring.data.redis.port", () -> redis.port);
    }

    @AfterAll
    static void stop() {
        redis.close();
    }
}
