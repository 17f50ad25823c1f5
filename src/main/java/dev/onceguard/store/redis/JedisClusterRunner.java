package dev.onceguard.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.onceguard.store.PendingCall;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Threads;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisNode;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.UnifiedJedis;

/**
 * Gives each primary of a cluster a pipeline, since Jedis's own cluster pipeline makes every shard wait for the slowest. A call
 * that fails there is made again through Spring Data, where Jedis follows redirects.
 */
@CommonsLog
@SuppressWarnings("FutureReturnValueIgnored") // If a callback throws, the call ends by its timeout.
final class JedisClusterRunner implements ScriptRunner {
    private final RedisConnectionFactory factory;
    private final Function<RedisNode, ScriptRunner> opener;
    private final ScriptRunner springData;
    private final Map<RedisNode, ScriptRunner> primaries = new HashMap<>();
    private final Threads.Repeated timer;

    private volatile @Nullable ScriptRunner[] bySlot = new ScriptRunner[ClusterSlotHashUtil.SLOT_COUNT];
    private volatile boolean stale = true;

    JedisClusterRunner(RedisConnectionFactory factory, Function<RedisNode, ScriptRunner> opener) {
        this.factory = factory;
        this.opener = opener;
        this.springData = new SpringDataRunner(factory);
        timer = Threads.repeat("redis-slots", Duration.ofSeconds(1), this::readSlotsIfStale);
        timer.runNow();
    }

    @Override
    public CompletableFuture<byte[]> run(ScriptCall call) {
        ScriptRunner primary = bySlot[ClusterSlotHashUtil.calculateSlot(call.keysAndArguments()[0])];
        if (primary == null) {
            stale = true;
            return springData.run(call);
        }
        CompletableFuture<byte[]> direct = primary.run(call);
        CompletableFuture<Boolean> givenUp = new CompletableFuture<>();
        PendingCall<byte[]> reply = new PendingCall<>(() -> {
            // A primary that has fallen silent fails no call, so only a timeout tells of it.
            stale = true;
            givenUp.complete(true);
        });
        // With two ways to go, it counts as sent from the start.
        reply.take();
        givenUp.thenRun(() -> giveUp(direct));
        direct.exceptionallyCompose(astray -> {
                    stale = true;
                    CompletableFuture<byte[]> detour = givenUp.isDone() ? direct : springData.run(call);
                    givenUp.thenRun(() -> giveUp(detour));
                    return detour;
                })
                .whenComplete((bytes, failure) -> {
                    if (failure == null) {
                        reply.complete(bytes);
                    } else {
                        String why = String.valueOf(
                                StoreException.from(failure, true).getMessage());
                        reply.completeExceptionally(new StoreException(why, true));
                    }
                });
        return reply;
    }

    private static void giveUp(CompletableFuture<byte[]> call) {
        if (call instanceof PendingCall<?> pending) {
            pending.giveUp();
        }
    }

    /** CLUSTER SLOTS names each primary as the cluster wants it reached, by its address or by its host name. */
    @SuppressWarnings("deprecation") // Its successor takes other arguments in each version of Jedis.
    private void readSlotsIfStale() {
        if (stale) {
            stale = false;
            try (RedisConnection cluster = factory.getClusterConnection()) {
                route((List<?>)
                        ((UnifiedJedis) cluster.getNativeConnection()).sendCommand(Protocol.Command.CLUSTER, "SLOTS"));
            } catch (RuntimeException e) {
                // The calls that go through Spring Data meet the same outage, and report it.
                log.debug("The cluster's slots cannot be read: " + e.getClass().getName());
            }
        }
    }

    private synchronized void route(List<?> ranges) {
        @Nullable ScriptRunner[] slots = new ScriptRunner[ClusterSlotHashUtil.SLOT_COUNT];
        Set<RedisNode> retired = new HashSet<>(primaries.keySet());
        for (Object entry : timer.isClosed() ? List.of() : ranges) {
            List<?> range = (List<?>) entry;
            List<?> address = (List<?>) range.get(2);
            RedisNode node = new RedisNode(new String((byte[]) address.get(0), UTF_8), number(address.get(1)));
            Arrays.fill(slots, number(range.get(0)), number(range.get(1)) + 1, primaries.computeIfAbsent(node, opener));
            retired.remove(node);
        }
        bySlot = slots;
        retired.forEach(node -> requireNonNull(primaries.remove(node)).close());
    }

    private static int number(Object reply) {
        return ((Long) reply).intValue();
    }

    @Override
    public void close() {
        timer.close();
        route(List.of());
        springData.close();
    }
}
