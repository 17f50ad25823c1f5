package dev.onceguard.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.onceguard.store.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;

/**
 * Opens wires to the primary that Sentinel names, and closes them when it names another. The old one shows no sign of a planned
 * failover: it takes writes for ten seconds more, and then loses them. The drivers stay with it, or wait for an announcement
 * that comes only when every replica has followed.
 */
final class Sentinels implements AutoCloseable {
    private static final Duration ASK_EVERY = Duration.ofMillis(100);

    private final Command question;
    private final List<Reconnector> sentinels;
    private final Function<RedisNode, Wire> toPrimary;
    private final long patienceNanos;
    private final Map<Wire, RedisNode> wires = new ConcurrentHashMap<>();
    private final Threads.Repeated watcher;

    /** The sentinel that is asked until it fails to answer, so that a frozen one delays only one question. */
    private final AtomicInteger asked = new AtomicInteger();

    Sentinels(
            RedisSentinelConfiguration configuration,
            Function<RedisNode, Wire> toSentinel,
            Function<RedisNode, Wire> toPrimary,
            Duration timeout) {
        this.question = Command.findPrimary(
                requireNonNull(requireNonNull(configuration.getMaster()).getName()));
        this.sentinels = configuration.getSentinels().stream()
                .map(node -> new Reconnector(() -> toSentinel.apply(node), timeout))
                .toList();
        this.toPrimary = toPrimary;
        this.patienceNanos = timeout.toNanos() / 2;
        this.watcher = Threads.repeat("redis-sentinel", ASK_EVERY, this::watch);
    }

    Wire connect() throws Exception {
        RedisNode primary = findPrimary();
        Wire wire = toPrimary.apply(primary);
        wires.put(wire, primary);
        return wire;
    }

    private void watch() {
        wires.keySet().removeIf(wire -> !wire.isOpen());
        Map<Wire, RedisNode> open = Map.copyOf(wires);
        if (open.isEmpty()) {
            return;
        }
        try {
            RedisNode primary = findPrimary();
            open.forEach((wire, node) -> {
                if (!node.equals(primary)) {
                    wire.close();
                }
            });
        } catch (Exception e) {
            // The primary can serve without a sentinel, and one may answer next time.
        }
    }

    private RedisNode findPrimary() throws Exception {
        for (int tried = 1; ; tried++) {
            int at = asked.get();
            try {
                return ask(sentinels.get(at));
            } catch (ExecutionException | TimeoutException | IOException e) {
                asked.compareAndSet(at, (at + 1) % sentinels.size());
                if (tried >= sentinels.size()) {
                    throw e;
                }
            }
        }
    }

    private RedisNode ask(Reconnector sentinel)
            throws ExecutionException, InterruptedException, IOException, TimeoutException {
        Wire wire = sentinel.get().get(patienceNanos, NANOSECONDS);
        Object reply;
        try {
            reply = wire.send(question).get(patienceNanos, NANOSECONDS);
        } catch (TimeoutException e) {
            wire.close();
            throw e;
        }
        if (reply instanceof List<?> address && address.size() == 2) {
            return new RedisNode(text(address.get(0)), Integer.parseInt(text(address.get(1))));
        }
        throw new IOException("The sentinel knows no such primary", reply instanceof Exception error ? error : null);
    }

    private static String text(Object bytes) {
        return new String((byte[]) bytes, UTF_8);
    }

    @Override
    public void close() {
        watcher.close();
        sentinels.forEach(Reconnector::close);
    }
}
