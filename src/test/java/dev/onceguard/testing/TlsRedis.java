package dev.onceguard.testing;

import java.nio.file.Path;
import java.util.List;
import lombok.SneakyThrows;
import org.springframework.util.FileSystemUtils;
import redis.clients.jedis.Jedis;

/** A Redis that applications reach with a password, over TLS. */
public final class TlsRedis implements RedisTopology {
    private final int tlsPort = Ports.free();
    private final Path keys;
    private final RedisProcess redis;

    public TlsRedis() {
        keys = Programs.selfSignedCertificate();
        redis = new RedisProcess(
                Programs.onPath("redis-server"),
                List.of(),
                "requirepass test-only",
                "tls-port " + tlsPort,
                "tls-auth-clients no",
                "tls-cert-file " + keys.resolve("cert.pem"),
                "tls-key-file " + keys.resolve("key.pem"));
    }

    @Override
    public List<String> properties() {
        return List.of(
                "spring.data.redis.host=127.0.0.1",
                "spring.data.redis.port=" + tlsPort,
                "spring.data.redis.password=test-only",
                "spring.data.redis.ssl.bundle=redis",
                "spring.ssl.bundle.pem.redis.truststore.certificate=file:" + keys.resolve("cert.pem"));
    }

    @Override
    public List<Jedis> primaries() {
        Jedis client = redis.client();
        client.auth("test-only");
        return List.of(client);
    }

    @Override
    @SneakyThrows
    public void close() {
        redis.close();
        FileSystemUtils.deleteRecursively(keys);
    }
}
