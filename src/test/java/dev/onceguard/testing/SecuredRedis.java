package dev.onceguard.testing;

import static java.util.Objects.requireNonNull;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import lombok.SneakyThrows;
import org.springframework.util.FileSystemUtils;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;

/** Sentinel or Cluster as they are run in earnest: over TLS, and as the user that docs/redis.md describes. */
public final class SecuredRedis implements RedisTopology {
    public final List<RedisProcess> nodes = new ArrayList<>();
    public final List<RedisProcess> sentinels = new ArrayList<>();

    // The plain ports are the tests' own.
    private final Map<RedisProcess, Integer> tlsPorts = new HashMap<>();
    private final List<String> properties = new ArrayList<>();
    private final Path keys;

    private SecuredRedis() {
        keys = Programs.selfSignedCertificate();
        properties.addAll(List.of(
                "spring.data.redis.username=onceguard",
                "spring.data.redis.password=PASSWORD",
                "spring.data.redis.ssl.bundle=redis",
                "spring.ssl.bundle.pem.redis.truststore.certificate=file:" + keys.resolve("cert.pem")));
    }

    /** A primary, a replica and three sentinels. */
    public static SecuredRedis sentinel() {
        SecuredRedis redis = new SecuredRedis();
        int primary = redis.tlsPort(redis.addNode("repl-diskless-sync-delay 0"));
        RedisProcess replica = redis.addNode("replicaof 127.0.0.1 " + primary);
        await().atMost(Patience.START)
                .until(() -> replica.ask(client -> client.info("replication")).contains("master_link_status:up"));
        for (int i = 0; i < 3; i++) {
            redis.sentinels.add(redis.start(
                    List.of("--sentinel"),
                    "user watcher on >WATCH allchannels +@connection +subscribe +sentinel|get-master-addr-by-name",
                    "sentinel monitor main 127.0.0.1 " + primary + " 2",
                    "sentinel down-after-milliseconds main 3000",
                    "sentinel failover-timeout main 4000"));
        }
        redis.properties.addAll(List.of(
                "spring.data.redis.sentinel.master=main",
                "spring.data.redis.sentinel.username=watcher",
                "spring.data.redis.sentinel.password=WATCH",
                "spring.data.redis.sentinel.nodes=" + redis.addresses(redis.sentinels)));
        return redis;
    }

    /** Three primaries. */
    public static SecuredRedis cluster() {
        SecuredRedis redis = new SecuredRedis();
        int firstBus = Ports.free();
        for (int i = 0; i < 3; i++) {
            RedisProcess node = redis.addNode(
                    "cluster-enabled yes", "tls-cluster yes", "cluster-port " + (i == 0 ? firstBus : Ports.free()));
            try (Jedis client = node.client()) {
                client.clusterAddSlotsRange(i * 16_384 / 3, (i + 1) * 16_384 / 3 - 1);
                client.clusterSetConfigEpoch(i + 1);
                client.sendCommand(
                        Protocol.Command.CLUSTER,
                        "MEET",
                        "127.0.0.1",
                        "" + redis.tlsPort(redis.nodes.get(0)),
                        "" + firstBus);
            }
        }
        await().atMost(Patience.START).until(() -> redis.nodes.stream()
                .allMatch(node -> node.ask(Jedis::clusterInfo).contains("cluster_state:ok")));
        redis.nodes.forEach(node -> grant(node, "ACL SETUSER onceguard +cluster"));
        redis.properties.add("spring.data.redis.cluster.nodes=" + redis.addresses(redis.nodes));
        return redis;
    }

    private RedisProcess addNode(String... settings) {
        RedisProcess node = start(List.of(), settings);
        grant(node, "ACL SETUSER onceguard on ");
        nodes.add(node);
        return node;
    }

    /** Runs the line of the manual that starts so. */
    @SneakyThrows
    public static void grant(RedisProcess node, String start) {
        String line = Files.readAllLines(Path.of("docs/redis.md")).stream()
                .filter(text -> text.startsWith(start))
                .findFirst()
                .orElseThrow();
        node.ask(client -> client.aclSetUser(
                "onceguard", line.substring("ACL SETUSER onceguard ".length()).split(" ")));
    }

    private RedisProcess start(List<String> flags, String... settings) {
        int tlsPort = Ports.free();
        RedisProcess process = new RedisProcess(
                Programs.onPath("redis-server"),
                flags,
                String.join("\n", settings),
                "tls-port " + tlsPort,
                "tls-replication yes",
                "tls-auth-clients no",
                "tls-ca-cert-file " + keys.resolve("cert.pem"),
                "tls-cert-file " + keys.resolve("cert.pem"),
                "tls-key-file " + keys.resolve("key.pem"));
        tlsPorts.put(process, tlsPort);
        return process;
    }

    public int tlsPort(RedisProcess process) {
        return requireNonNull(tlsPorts.get(process));
    }

    private String addresses(List<RedisProcess> processes) {
        return processes.stream().map(each -> "127.0.0.1:" + tlsPort(each)).collect(Collectors.joining(","));
    }

    @Override
    public List<String> properties() {
        return properties;
    }

    @Override
    public List<Jedis> primaries() {
        return nodes.stream()
                .filter(node -> node.ask(client -> client.info("replication")).contains("role:master"))
                .map(RedisProcess::client)
                .toList();
    }

    @Override
    @SneakyThrows
    public void close() {
        tlsPorts.keySet().forEach(RedisProcess::close);
        FileSystemUtils.deleteRecursively(keys);
    }
}
