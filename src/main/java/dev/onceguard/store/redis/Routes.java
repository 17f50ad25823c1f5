package dev.onceguard.store.redis;

import dev.onceguard.store.Threads;
import dev.onceguard.store.redis.Driver.Wire;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;

/**
 * Keeps links to the primaries, and closes those to a node that has ceased to be one. It asks again and again who they are, since
 * an old primary need show no sign: it may be frozen, or in a planned failover take writes for ten seconds more and then lose them.
 */
final class Routes implements AutoCloseable {
    /** Behind a large call each small one would wait for its bytes, and fail with it if Redis rejects it by hanging up. */
    private enum Lane {
        SMALL,
        LARGE,
        SENTINEL
    }

    private record Route(RedisNode node, Lane lane) {}

    final boolean isCluster;

    private final Driver driver;
    private final Duration timeout;
    private final int minReplicas;
    private final Topology topology;
    private final Map<Route, Link> links = new ConcurrentHashMap<>();
    private final Threads.Repeated looks;
    private final Threads.Repeated expiry;

    private volatile Topology.@Nullable Layout layout;
    private volatile @Nullable Exception lastFailure;
    private volatile boolean closed;

    Routes(Driver driver, Duration timeout, int minReplicas) {
        boolean hasSentinels = driver.servers() instanceof RedisSentinelConfiguration;
        this.isCluster = driver.servers() instanceof RedisClusterConfiguration;
        this.driver = driver;
        this.timeout = timeout;
        this.minReplicas = minReplicas;
        topology = new Topology(node -> link(node, hasSentinels ? Lane.SENTINEL : Lane.SMALL), timeout.dividedBy(2));
        expiry = Threads.repeat(
                "redis-expiry", timeout.dividedBy(10), () -> links.values().forEach(link -> link.expire(timeout)));
        looks = Threads.repeat("redis-primaries", Duration.ofMillis(hasSentinels ? 100 : 1000), this::tryToLook);
        lookSoon();
    }

    /** Returns null while the first answer is awaited, and throws if there is no primary for this call. */
    @Nullable
    Link find(ScriptCall call) throws IOException {
        Topology.Layout known = layout;
        RedisNode primary = known == null ? null : known.primaryOf(call.keysAndArguments()[0]);
        if (primary != null) {
            return link(primary, call.isLarge() ? Lane.LARGE : Lane.SMALL);
        }
        lookSoon();
        if (known != null || lastFailure != null) {
            throw new IOException("No primary is known for this key", known == null ? lastFailure : null);
        }
        return null;
    }

    void lookSoon() {
        looks.runNow();
    }

    private void tryToLook() {
        try {
            look();
        } catch (Exception e) {
            // Known primaries go on serving. With none, calls wait for a slow answer, but not after a refusal.
            lastFailure = e instanceof TimeoutException ? null : e;
        }
    }

    private synchronized void look() throws Exception {
        Topology.Layout found = topology.read(driver);
        layout = found;
        links.forEach((route, link) -> {
            if (route.lane() != Lane.SENTINEL && !found.primaries().contains(route.node())) {
                links.remove(route);
                link.close();
            }
        });
        // The first request should not pay for loading the driver.
        found.primaries().stream()
                .filter(node -> !links.containsKey(new Route(node, Lane.SMALL)))
                .forEach(node -> link(node, Lane.SMALL).open());
    }

    private Link link(RedisNode node, Lane lane) {
        Link link = links.computeIfAbsent(new Route(node, lane), route -> new Link(() -> connect(route)));
        if (closed) {
            link.close();
        }
        return link;
    }

    private Wire connect(Route route) throws Exception {
        if (route.lane() != Lane.SENTINEL && !isCluster) {
            // A primary that was replaced while it was down comes back taking writes, except on Cluster.
            look();
        }
        Wire wire = driver.connect(route.node(), route.lane() == Lane.SENTINEL);
        return minReplicas == 0 ? wire : new ConfirmingWire(wire, minReplicas, timeout);
    }

    @Override
    public void close() {
        closed = true;
        looks.close();
        expiry.close();
        // In this order, since Lettuce warns if its client finds a connection that is half closed.
        try {
            driver.close();
        } finally {
            links.values().forEach(Link::close);
        }
    }
}
