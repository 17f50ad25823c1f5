package dev.onceguard.store.redis;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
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
final class JedisDriver {
    private JedisDriver() {}

    /** Returns null if only Spring Data knows the way to this factory's primaries. */
    static @Nullable ScriptRunner open(RedisConnectionFactory factory, Duration timeout, int minReplicas) {
        JedisConnectionFactory jedis = (JedisConnectionFactory) factory;
        JedisClientConfiguration settings = jedis.getClientConfiguration();
        // Such a customizer may lead the application's client anywhere.
        if (settings.getClientCustomizer().isPresent()) {
            return null;
        }
        RedisClusterConfiguration cluster = jedis.getClusterConfiguration();
        if (cluster != null) {
            JedisClientConfig config = config(settings, cluster.getUsername(), cluster.getPassword(), 0);
            return minReplicas == 0
                    ? new JedisClusterRunner(
                            factory, node -> new WireRunner(() -> JedisWire.open(node, config), timeout, 0, () -> {}))
                    : null;
        }
        RedisSentinelConfiguration sentinel = jedis.getSentinelConfiguration();
        if (sentinel == null) {
            return new WireRunner(() -> connectStandalone(jedis), timeout, minReplicas, () -> {});
        }
        JedisClientConfig config =
                config(settings, sentinel.getUsername(), sentinel.getPassword(), jedis.getDatabase());
        JedisClientConfig sentinelConfig =
                config(settings, sentinel.getSentinelUsername(), sentinel.getSentinelPassword(), 0);
        Sentinels sentinels = new Sentinels(
                sentinel, node -> JedisWire.open(node, sentinelConfig), node -> JedisWire.open(node, config), timeout);
        return new WireRunner(sentinels::connect, timeout, minReplicas, sentinels::close);
    }

    /** It reads the settings for each connection, since the application may have changed its password. */
    private static Wire connectStandalone(JedisConnectionFactory jedis) {
        var server = requireNonNull(jedis.getStandaloneConfiguration());
        return JedisWire.open(
                new RedisNode(server.getHostName(), server.getPort()),
                config(
                        jedis.getClientConfiguration(),
                        server.getUsername(),
                        server.getPassword(),
                        jedis.getDatabase()));
    }

    @SuppressWarnings("deprecation") // Spring Data hands TLS to Jedis in this way too.
    private static JedisClientConfig config(
            JedisClientConfiguration settings, @Nullable String user, RedisPassword password, int database) {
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
