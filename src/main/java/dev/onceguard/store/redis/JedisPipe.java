package dev.onceguard.store.redis;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisSentinelClient;
import redis.clients.jedis.util.Pool;

/** A pipe on Jedis. */
final class JedisPipe implements Pipe {
    private final Object client;
    private final Pool<Connection> primary;
    private final Connection connection;

    private JedisPipe(Object client, Duration timeout) throws Exception {
        this.client = client;
        primary = primary(client);
        // Made with the pool's settings but not lent by it, so an exhausted pool cannot starve renewals.
        connection = primary.getFactory().makeObject().getObject();
        connection.setSoTimeout((int) Math.min(timeout.toMillis(), Integer.MAX_VALUE));
    }

    /** Returns null if this factory has no single primary that Jedis exposes. */
    static @Nullable Callable<Pipe> connector(RedisConnectionFactory factory, Duration timeout) {
        JedisConnectionFactory jedis = (JedisConnectionFactory) factory;
        if (jedis.isRedisClusterAware() || !jedis.getUsePool()) {
            return null;
        }
        Object client = client(factory);
        return client instanceof RedisClient || client instanceof RedisSentinelClient
                ? () -> new JedisPipe(client(factory), timeout)
                : null;
    }

    private static Object client(RedisConnectionFactory factory) {
        try (RedisConnection spring = factory.getConnection()) {
            return spring.getNativeConnection();
        }
    }

    private static Pool<Connection> primary(Object client) {
        return client instanceof RedisSentinelClient sentinel
                ? sentinel.getPrimaryNodesConnectionMap().values().iterator().next()
                : ((RedisClient) client).getPool();
    }

    @Override
    public List<Object> send(List<ScriptCall> calls, boolean cached) {
        for (ScriptCall call : calls) {
            CommandArguments command = cached
                    ? new CommandArguments(Protocol.Command.EVALSHA).add(call.script().sha)
                    : new CommandArguments(Protocol.Command.EVAL).add(call.script().source);
            connection.sendCommand(command.add(call.keyCount()).addObjects((Object[]) call.keysAndArguments()));
        }
        return connection.getMany(calls.size());
    }

    @Override
    public long awaitReplicas(int replicas, long millis) {
        return (Long) connection.executeCommand(
                new CommandArguments(Protocol.Command.WAIT).add(replicas).add(millis));
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // A failover replaces the pool.
    public boolean isUsable() {
        return connection.isConnected() && !connection.isBroken() && primary(client) == primary;
    }

    @Override
    @SneakyThrows(IOException.class)
    public void close() {
        connection.forceDisconnect();
    }
}
