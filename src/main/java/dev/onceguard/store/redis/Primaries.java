package dev.onceguard.store.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.store.BlockingCalls;
import dev.onceguard.store.Digest;
import dev.onceguard.store.Stages;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisClusterNode;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Finds every primary, for scripts that look at a whole server. Each is known by a route: a key that leads to it. */
final class Primaries implements AutoCloseable {
    // With this many keys tried, the chance of missing one of 16 equal shards is about one in a million.
    private static final int PROBES = 256;
    private static final int MOST_SHARDS = 16;

    /**
     * The servers that hold records.
     *
     * @param isSingle whether there is just one that takes any keys in one script, as a cluster's only shard does not
     * @param doubt why there may be more, or null
     */
    record Servers(
            List<String> routes, boolean isSingle, @Nullable String doubt) {}

    // An interrupt would abandon the application's connection each time that it is slow to open.
    private final BlockingCalls calls = new BlockingCalls(false);
    private final RedisConnectionFactory factory;
    private final List<String> probes;
    private final Function<String, CompletableFuture<String>> identify;
    private final String prefix;
    private volatile @Nullable Servers last;

    /** The function asks which server a key leads to, and gives an empty text if that will not say. */
    Primaries(RedisConnectionFactory factory, String prefix, Function<String, CompletableFuture<String>> identify) {
        this.factory = factory;
        this.prefix = prefix;
        this.identify = identify;
        this.probes = keys().limit(PROBES).toList();
    }

    /** Digests, since some proxies hash similar names to the same shard. */
    private Stream<String> keys() {
        return Stream.iterate(0, n -> n + 1)
                .map(n -> prefix + Digest.of("route", n.toString()).text());
    }

    /** The primaries that the driver knows of, in a stable order. A proxy counts as one. */
    CompletableFuture<List<String>> routes() {
        return clusterRoutes().thenApply(routes -> routes.orElse(probes.subList(0, 1)));
    }

    /** Also finds the shards behind a proxy, which looks like one server, by asking which server each of many keys leads to. */
    CompletableFuture<Servers> discover() {
        return clusterRoutes()
                .thenCompose(cluster -> cluster.isPresent()
                        ? completedFuture(new Servers(cluster.get(), false, null))
                        : Stages.all(probes.stream().map(identify).toList()).thenApply(this::shards))
                .thenApply(found -> last = found);
    }

    CompletableFuture<Servers> lastDiscovered() {
        Servers known = last;
        return known != null ? completedFuture(known) : discover();
    }

    private Servers shards(List<String> identities) {
        List<String> routes = identities.stream()
                .distinct()
                .map(server -> probes.get(identities.indexOf(server)))
                .toList();
        if (identities.contains("")) {
            return new Servers(
                    routes,
                    false,
                    "Redis does not tell its run_id by INFO. If it is a proxy that shards, other shards may be missing");
        }
        return new Servers(
                routes,
                routes.size() == 1 && !identities.get(0).endsWith(" cluster"),
                routes.size() > MOST_SHARDS
                        ? "Redis is a proxy for more than " + MOST_SHARDS + " shards, and some may be missing"
                        : null);
    }

    /** The nodes that have slots, in a stable order. */
    private static List<RedisClusterNode> of(RedisClusterConnection cluster) {
        return StreamSupport.stream(cluster.clusterGetNodes().spliterator(), false)
                .filter(node ->
                        node.isMaster() && !node.getSlotRange().getSlots().isEmpty())
                .sorted(Comparator.comparing(node -> String.valueOf(node.getId())))
                .toList();
    }

    private CompletableFuture<Optional<List<String>>> clusterRoutes() {
        return calls.submit(() -> {
            try (RedisConnection connection = factory.getConnection()) {
                if (!(connection instanceof RedisClusterConnection cluster)) {
                    return Optional.empty();
                }
                return Optional.of(of(cluster).stream()
                        .map(node -> keys().filter(key -> node.servesSlot(ClusterSlotHashUtil.calculateSlot(key)))
                                .findFirst()
                                .orElseThrow())
                        .toList());
            }
        });
    }

    @Override
    public void close() {
        calls.close();
    }
}
