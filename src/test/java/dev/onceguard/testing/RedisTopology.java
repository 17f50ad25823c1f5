package dev.onceguard.testing;

import java.util.List;
import java.util.stream.Stream;
import redis.clients.jedis.Jedis;

/** Real Redis processes in one of the shapes that people run. */
public interface RedisTopology extends AutoCloseable {
    List<String> properties();

    /** New connections to every primary. */
    List<Jedis> primaries();

    @Override
    void close();

    default String[] with(String... more) {
        return Stream.concat(properties().stream(), Stream.of(more)).toArray(String[]::new);
    }

    record Standalone(RedisProcess redis) implements RedisTopology {
        @Override
        public List<String> properties() {
            return List.of(redis.property());
        }

        @Override
        public List<Jedis> primaries() {
            return List.of(redis.client());
        }

        @Override
        public void close() {
            redis.close();
        }
    }
}
