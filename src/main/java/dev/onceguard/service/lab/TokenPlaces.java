package dev.onceguard.service.lab;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.stereotype.Component;
import redis.clients.jedis.RedisClient;

/** The two places where the strategies keep their tokens: Redis and the database. */
@Component
@ConditionalOnBooleanProperty(name = "onceguard.lab.enabled", matchIfMissing = true)
class TokenPlaces {
    /** A store inside this process pays for no round trip, so its speed does not compare with that of a server. */
    record Store(String name, boolean inProcess) {}

    private final Store database;
    private final RedisConnectionFactory redis;

    TokenPlaces(DataSource dataSource, RedisConnectionFactory redis) throws SQLException {
        this.redis = redis;
        try (Connection connection = dataSource.getConnection()) {
            DatabaseMetaData about = connection.getMetaData();
            database = new Store(about.getDatabaseProductName(), about.getURL().matches("jdbc:h2:(?!tcp:|ssl:).*"));
        }
    }

    Store of(Strategy strategy) {
        return strategy instanceof SqlStrategy ? database : new Store("Redis", false);
    }

    /**
     * After Redis restarts, each connection in Jedis's pool would fail one request. The pool could test every connection
     * that it lends, as the database's does, but that would add a round trip to what the race measures.
     */
    void dropDeadConnections(Strategy strategy) {
        if (strategy instanceof SqlStrategy) {
            return;
        }
        try (RedisConnection connection = redis.getConnection()) {
            if (connection.getNativeConnection() instanceof RedisClient client) {
                dropDeadConnections(client);
            }
        }
    }

    private static void dropDeadConnections(RedisClient client) {
        try {
            // One ping goes first, since a silent Redis would make the test of each connection wait for its timeout.
            client.ping();
            client.getPool().evict();
        } catch (Exception e) {
            // If Redis is really away, the strategy's own call says so.
            client.getPool().clear();
        }
    }
}
