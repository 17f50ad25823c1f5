package dev.onceguard.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.onceguard.store.redis.Driver.Command;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;

/** Finds out which primary has which keys: from the configuration, a sentinel or a node of the cluster. One thread at a time. */
@RequiredArgsConstructor
final class Topology {
    /** The primaries, and on Cluster each slot's, which is null if none has it. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Layout(Set<RedisNode> primaries, @Nullable RedisNode[] bySlot) {
        static Layout of(RedisNode only) {
            return new Layout(Set.of(only), new RedisNode[] {only});
        }

        @Nullable
        RedisNode primaryOf(byte[] key) {
            return bySlot[bySlot.length == 1 ? 0 : ClusterSlotHashUtil.calculateSlot(key)];
        }
    }

    private final Function<RedisNode, Link> links;
    private final Duration patience;

    /** Who is asked, in order. One that fails goes last, so that a frozen one delays only one question. */
    private final List<RedisNode> informers = new ArrayList<>();

    Layout read(Driver driver) throws Exception {
        RedisConfiguration servers = driver.servers();
        if (servers instanceof RedisClusterConfiguration cluster) {
            return readSlots(cluster.getClusterNodes());
        }
        if (servers instanceof RedisSentinelConfiguration sentinel) {
            String name = requireNonNull(requireNonNull(sentinel.getMaster()).getName());
            List<?> address = ask(sentinel.getSentinels(), Command.of("SENTINEL", "GET-MASTER-ADDR-BY-NAME", name));
            return Layout.of(new RedisNode(text(address.get(0)), Integer.parseInt(text(address.get(1)))));
        }
        return Layout.of(driver.address());
    }

    /** Each range is its first and last slot, its primary, and its replicas. */
    private Layout readSlots(Set<RedisNode> seeds) throws Exception {
        Layout layout = new Layout(new LinkedHashSet<>(), new RedisNode[ClusterSlotHashUtil.SLOT_COUNT]);
        Set<RedisNode> replicas = new LinkedHashSet<>();
        for (Object entry : ask(seeds, Command.of("CLUSTER", "SLOTS"))) {
            List<?> range = (List<?>) entry;
            RedisNode primary = node(range.get(2));
            Arrays.fill(layout.bySlot(), number(range.get(0)), number(range.get(1)) + 1, primary);
            layout.primaries().add(primary);
            range.subList(3, range.size()).forEach(replica -> replicas.add(node(replica)));
        }
        // The primaries are connected already. They take turns, since one that is cut off knows no news.
        informers.clear();
        informers.addAll(layout.primaries());
        Collections.shuffle(informers);
        informers.addAll(replicas);
        return layout;
    }

    /** A node with no host is at that of the one that was asked. */
    private RedisNode node(Object reply) {
        List<?> address = (List<?>) reply;
        boolean hasHost = address.get(0) instanceof byte[] host && host.length > 0;
        return new RedisNode(
                hasHost ? text(address.get(0)) : requireNonNull(informers.get(0).getHost()), number(address.get(1)));
    }

    private List<?> ask(Set<RedisNode> configured, Command question) throws Exception {
        configured.stream().filter(node -> !informers.contains(node)).forEach(informers::add);
        for (int tried = 1; ; tried++) {
            try {
                Object reply = links.apply(informers.get(0))
                        .send(question, 0, () -> true)
                        .get(patience.toNanos(), NANOSECONDS);
                if (reply instanceof List<?> list && !list.isEmpty() && list.get(0) != null) {
                    return list;
                }
                throw new IOException(
                        question.name() + " names no primary", reply instanceof Exception error ? error : null);
            } catch (ExecutionException | TimeoutException | IOException e) {
                Collections.rotate(informers, -1);
                if (tried >= informers.size()) {
                    throw e;
                }
            }
        }
    }

    private static String text(Object bytes) {
        return new String((byte[]) bytes, UTF_8);
    }

    private static int number(Object reply) {
        return ((Long) reply).intValue();
    }
}
