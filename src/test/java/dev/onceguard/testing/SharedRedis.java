package dev.onceguard.testing;

import java.net.URI;
import java.util.function.Function;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import redis.clients.jedis.Jedis;

/** One Redis for all tests that do it no harm: a container where a Docker engine answers, else a local process. */
public final class SharedRedis {
    public static final URI ADDRESS = start();

    private SharedRedis() {}

    private static URI start() {
        if (DockerClientFactory.instance().isDockerAvailable()) {
            GenericContainer<?> container = new GenericContainer<>("redis:8").withExposedPorts(6379);
            container.start();
            return URI.create("redis://" + container.getHost() + ":" + container.getFirstMappedPort());
        }
        RedisProcess process = new RedisProcess();
        Runtime.getRuntime().addShutdownHook(new Thread(process::close));
        return URI.create("redis://127.0.0.1:" + process.port);
    }

    public static String property() {
        return "spring.data.redis.url=" + ADDRESS;
    }

    public static <T> T ask(Function<Jedis, T> question) {
        try (Jedis client = new Jedis(ADDRESS)) {
            return question.apply(client);
        }
    }
}
