package dev.onceguard.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisNode;

/** What the guard needs of Lettuce or Jedis: sockets of its own, opened with the application's settings. */
interface Driver extends AutoCloseable {
    /** The application's standalone, Sentinel or Cluster configuration. */
    RedisConfiguration servers();

    /** Where a standalone server is, which its configuration does not always say. */
    RedisNode address();

    /** Blocks for as long as the driver's own timeouts allow. */
    Wire connect(RedisNode node, boolean isSentinel) throws Exception;

    @Override
    default void close() {}

    /** One socket. It never reconnects, so a WAIT covers all that it has sent. */
    interface Wire {
        /** Never blocks. The stage gives Redis's reply, or Redis's error as an {@link Exception}, and fails if the socket does. */
        CompletableFuture<Object> send(Command command);

        boolean isOpen();

        void close();
    }

    /** A Redis command, and the script that it runs, if any. */
    record Command(
            String name, List<byte[]> arguments, @Nullable Script script) {
        static Command of(String name, Object... arguments) {
            return new Command(name, Stream.of(arguments).map(Command::bytes).toList(), null);
        }

        static byte[] bytes(Object text) {
            return text.toString().getBytes(UTF_8);
        }
    }
}
