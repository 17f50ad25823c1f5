package dev.onceguard.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.onceguard.testing.RedisTopology;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisScriptingCommands;
import redis.clients.jedis.Jedis;

/** A real Redis. An instance that is tapped reaches it through Spring Data, and any other on the guard's own connections. */
record RedisSite(RedisTopology redis) implements Site {
    @Override
    public List<String> properties() {
        return redis.properties();
    }

    @Override
    public Object tap(Object bean, Link link) {
        if (!(bean instanceof RedisConnectionFactory factory)) {
            return bean;
        }
        return Link.proxy(factory, (proxy, method, arguments) -> {
            Object made = Link.invoke(factory, method, arguments);
            return made instanceof RedisConnection connection ? tap(connection, factory, link) : made;
        });
    }

    private static Object tap(RedisConnection connection, RedisConnectionFactory factory, Link link) {
        return Link.proxy(connection, (proxy, method, arguments) -> {
            Object made = Link.invoke(connection, method, arguments);
            return method.getName().equals("scriptingCommands")
                    ? tap((RedisScriptingCommands) made, factory, link)
                    : made;
        });
    }

    /** Any script on a record's own key may write, and only such a key has braces. */
    private static Object tap(RedisScriptingCommands scripts, RedisConnectionFactory factory, Link link) {
        return Link.proxy(scripts, (proxy, method, arguments) -> {
            byte[][] values = (byte[][]) arguments[3];
            boolean writes = Stream.of(values).limit((int) arguments[2]).anyMatch(key -> Link.text(key)
                    .contains("{"));
            Link.Sending later = () -> {
                try (RedisConnection another = factory.getConnection()) {
                    return Link.invoke(another.scriptingCommands(), method, arguments);
                }
            };
            return link.count(link.carry(
                    new Link.Trip(Link.text(values), writes, () -> Link.invoke(scripts, method, arguments), later),
                    () -> new QueryTimeoutException("The link is cut")));
        });
    }

    <T> List<T> askEach(Function<Jedis, T> question) {
        return redis.primaries().stream()
                .map(primary -> {
                    try (primary) {
                        return question.apply(primary);
                    }
                })
                .toList();
    }

    @Override
    public List<String> contents(String prefix) {
        return askEach(primary -> primary.keys(prefix + "{*").stream()
                        .map(key -> primary.get(key.getBytes(UTF_8)))
                        .filter(Objects::nonNull)
                        .map(Link::text)
                        .toList())
                .stream()
                .flatMap(List::stream)
                .toList();
    }

    @Override
    public void close() {
        redis.close();
    }
}
