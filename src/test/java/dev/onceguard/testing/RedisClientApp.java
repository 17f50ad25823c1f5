package dev.onceguard.testing;

import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;

/** An application that is nothing but Boot's Redis connection factory. */
@ImportAutoConfiguration({SslAutoConfiguration.class, DataRedisAutoConfiguration.class})
public final class RedisClientApp {
    private RedisClientApp() {}

    public static App start(String driver, String... properties) {
        return App.start(
                RedisClientApp.class,
                Stream.concat(
                                Stream.of(
                                        "spring.main.web-application-type=none",
                                        "spring.data.redis.client-type=" + driver),
                                Stream.of(properties))
                        .toArray(String[]::new));
    }
}
