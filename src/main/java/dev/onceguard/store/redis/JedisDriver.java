package dev.onceguard.store.redis;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.Optional;
import lombok.AccessLevel;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.util.StringUtils;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.JedisClientConfig;

/** Opens Jedis connections with the application's settings but outside its pool, so an exhausted pool cannot starve renewals. */
@RequiredArgsConstructor(access = AccessLevel.PRIVATE)
final class JedisDriver implements Driver {
    private final JedisConnectionFactory factory;

    /** Returns null if a customizer may lead the application's client anywhere. */
    static @Nullable Driver of(RedisConnectionFactory factory) {
        JedisConnectionFactory jedis = (JedisConnectionFactory) factory;
        return jedis.getClientConfiguration().getClientCustomizer().isPresent() ? null : new JedisDriver(jedis);
    }

    @Override
    public RedisConfiguration servers() {
        return Optional.<RedisConfiguration>ofNullable(factory.getClusterConfiguration())
                .or(() -> Optional.ofNullable(factory.getSentinelConfiguration()))
                .orElseGet(() -> requireNonNull(factory.getStandaloneConfiguration()));
    }

    @Override
    public RedisNode address() {
        return new RedisNode(factory.getHostName(), factory.getPort());
    }

    /** It reads the settings for each connection, since the application may have changed its password. */
    @Override
    public Wire connect(RedisNode node, boolean isSentinel) throws IOException {
        if (isSentinel && servers() instanceof RedisSentinelConfiguration login) {
            return JedisWire.open(node, config(login.getSentinelUsername(), login.getSentinelPassword(), 0));
        }
        var login = (RedisConfiguration.WithAuthentication) servers();
        int database = factory.isRedisClusterAware() ? 0 : factory.getDatabase();
        return JedisWire.open(node, config(login.getUsername(), login.getPassword(), database));
    }

    @SuppressWarnings("deprecation") // Spring Data hands TLS to Jedis in this way too.
    private JedisClientConfig config(@Nullable String user, RedisPassword password, int database) {
        JedisClientConfiguration settings = factory.getClientConfiguration();
        DefaultJedisClientConfig.Builder config = DefaultJedisClientConfig.builder()
                .connectionTimeoutMillis(
                        Math.toIntExact(settings.getConnectTimeout().toMillis()))
                .socketTimeoutMillis(Math.toIntExact(settings.getReadTimeout().toMillis()))
                .database(database);
        settings.getClientName().ifPresent(config::clientName);
        Optional.ofNullable(user).filter(StringUtils::hasLength).ifPresent(config::user);
        password.toOptional().map(String::new).ifPresent(config::password);
        if (settings.isUseSsl()) {
            config.ssl(true);
            settings.getSslSocketFactory().ifPresent(config::sslSocketFactory);
            settings.getHostnameVerifier().ifPresent(config::hostnameVerifier);
            settings.getSslParameters().ifPresent(config::sslParameters);
        }
        settings.getClientConfigCustomizer().ifPresent(customizer -> customizer.customize(config));
        return config.build();
    }
}
