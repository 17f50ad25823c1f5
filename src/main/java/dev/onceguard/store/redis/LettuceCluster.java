package dev.onceguard.store.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.springframework.core.NestedExceptionUtils;

/** Lettuce's cluster client, which routes calls, follows redirects and reopens each node's socket by itself. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for the slots.
final class LettuceCluster {
    private static final Duration READ_SLOTS_EVERY = Duration.ofSeconds(1);

    private final RedisClusterClient client;
    private final Duration timeout;
    private CompletableFuture<?> reading = completedFuture(true);
    private long nextReadingAt = System.nanoTime();

    @SuppressWarnings("deprecation") // Lettuce 7 enables the triggers by default, and Lettuce 6 does not.
    LettuceCluster(RedisClusterClient client, ClusterClientOptions options, Duration timeout) {
        this.client = client;
        this.timeout = timeout;
        client.setOptions(options.mutate()
                .autoReconnect(true)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.ACCEPT_COMMANDS)
                .timeoutOptions(TimeoutOptions.create())
                .topologyRefreshOptions(ClusterTopologyRefreshOptions.builder()
                        .dynamicRefreshSources(
                                options.getTopologyRefreshOptions().useDynamicRefreshSources())
                        .enableAllAdaptiveRefreshTriggers()
                        .adaptiveRefreshTriggersTimeout(READ_SLOTS_EVERY)
                        .build())
                .build());
    }

    Wire connect() {
        StatefulRedisClusterConnection<byte[], byte[]> connection = client.connect(LettuceWire.CODEC);
        // Lettuce would open a node's socket for its first call, and that call would look like silence.
        CompletableFuture.allOf(connection.getPartitions().stream()
                        .filter(node -> !node.hasNoSlots())
                        .map(node -> connection.getConnectionAsync(
                                node.getUri().getHost(), node.getUri().getPort()))
                        .toArray(CompletableFuture[]::new))
                .handle((ready, failure) -> true)
                .completeOnTimeout(false, timeout.toNanos(), NANOSECONDS)
                .join();
        return new ClusterWire(connection);
    }

    /** A primary that is gone sends no redirect, so only failures and silence tell that its slots may have moved. */
    private synchronized void readSlots() {
        if (reading.isDone() && System.nanoTime() - nextReadingAt >= 0) {
            nextReadingAt = System.nanoTime() + READ_SLOTS_EVERY.toNanos();
            reading = CompletableFuture.supplyAsync(
                            client::refreshPartitionsAsync,
                            client.getResources().eventExecutorGroup())
                    .thenCompose(slots -> slots);
        }
    }

    /** It stays open when one node fails, since the other shards go on. */
    private final class ClusterWire extends LettuceWire {
        ClusterWire(StatefulRedisClusterConnection<byte[], byte[]> connection) {
            super(connection);
        }

        @Override
        void onFailure(Throwable failure) {
            if (NestedExceptionUtils.getMostSpecificCause(failure) instanceof Error) {
                close();
            } else if (isOpen()) {
                readSlots();
            }
        }

        @Override
        public void onSilence() {
            readSlots();
        }

        @Override
        public boolean isOpen() {
            return !isClosed();
        }
    }
}
