package dev.onceguard.store.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.event.DefaultEventPublisherOptions;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.handler.flush.FlushConsolidationHandler;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisSocketConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;

/**
 * Makes a Lettuce client with the application's settings and on its threads. It is a client of the guard's own, so that its
 * options and its Netty handler leave the application's connections as they are.
 */
final class LettuceDriver {
    private final LettuceConnectionFactory factory;
    private final LettuceClientConfiguration settings;
    private final RedisCredentialsProviderFactory credentials;
    private final AbstractRedisClient theirs;

    private LettuceDriver(LettuceConnectionFactory factory) {
        this.factory = factory;
        this.settings = factory.getClientConfiguration();
        this.credentials =
                settings.getRedisCredentialsProviderFactory().orElse(new RedisCredentialsProviderFactory() {});
        this.theirs = factory.getRequiredNativeClient();
    }

    /** Returns null if only Spring Data knows the way to this factory's primaries. */
    static @Nullable ScriptRunner open(RedisConnectionFactory factory, Duration timeout, int minReplicas) {
        LettuceConnectionFactory lettuce = (LettuceConnectionFactory) factory;
        if (!lettuce.isRunning()
                || lettuce.getClientConfiguration().getReadFrom().isPresent()) {
            return null;
        }
        if (lettuce.isClusterAware() ? minReplicas > 0 : !new LettuceDriver(lettuce).hasOneAddress()) {
            return null;
        }
        return new FollowingRunner(() -> lettuce.isRunning() ? lettuce.getNativeClient() : null, () -> {
            LettuceDriver driver = new LettuceDriver(lettuce);
            RedisClusterConfiguration cluster = lettuce.getClusterConfiguration();
            return cluster != null ? driver.onCluster(cluster, timeout) : driver.onPrimary(timeout, minReplicas);
        });
    }

    /**
     * A factory for a static list of primary and replicas has no getter that says so, and reports localhost. Its client has no
     * address, which it complains of before it looks at the codec. Neither complaint opens a socket.
     */
    private boolean hasOneAddress() {
        try {
            ((RedisClient) theirs).connect((ByteArrayCodec) null).close();
            return true;
        } catch (IllegalArgumentException noCodec) {
            return true;
        } catch (IllegalStateException noAddress) {
            return false;
        }
    }

    private ScriptRunner onCluster(RedisClusterConfiguration cluster, Duration timeout) {
        RedisCredentialsProvider login = credentials.createCredentialsProvider(cluster);
        RedisClusterClient client = RedisClusterClient.create(
                resources(),
                cluster.getClusterNodes().stream()
                        .map(node -> uri(at(node), login, 0))
                        .toList());
        LettuceCluster connector = new LettuceCluster(client, (ClusterClientOptions) theirs.getOptions(), timeout);
        return new WireRunner(connector::connect, timeout, 0, () -> shutDown(client));
    }

    private ScriptRunner onPrimary(Duration timeout, int minReplicas) {
        RedisClient client = RedisClient.create(resources());
        // A wire that never reconnects is one socket, so a WAIT covers all that it has sent.
        client.setOptions(theirs.getOptions()
                .mutate()
                .autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .timeoutOptions(TimeoutOptions.create())
                .build());
        Function<RedisURI, Wire> connect = uri -> new LettuceWire(client.connect(LettuceWire.CODEC, uri));
        RedisSentinelConfiguration sentinel = factory.getSentinelConfiguration();
        if (sentinel == null) {
            RedisURI uri = standaloneUri();
            return new WireRunner(() -> connect.apply(uri), timeout, minReplicas, () -> shutDown(client));
        }
        RedisCredentialsProvider login = credentials.createCredentialsProvider(sentinel);
        RedisCredentialsProvider sentinelLogin = credentials.createSentinelCredentialsProvider(sentinel);
        Sentinels sentinels = new Sentinels(
                sentinel,
                node -> connect.apply(uri(at(node), sentinelLogin, 0)),
                node -> connect.apply(uri(at(node), login, factory.getDatabase())),
                timeout);
        return new WireRunner(sentinels::connect, timeout, minReplicas, () -> {
            shutDown(client);
            sentinels.close();
        });
    }

    private RedisURI standaloneUri() {
        RedisSocketConfiguration socket = factory.getSocketConfiguration();
        return uri(
                socket == null
                        ? at(new RedisNode(factory.getHostName(), factory.getPort()))
                        : RedisURI.Builder.socket(socket.getSocket()),
                credentials.createCredentialsProvider(socket == null ? factory.getStandaloneConfiguration() : socket),
                factory.getDatabase());
    }

    private RedisURI.Builder at(RedisNode node) {
        return RedisURI.Builder.redis(requireNonNull(node.getHost()), requireNonNull(node.getPort()))
                .withSsl(settings.isUseSsl())
                .withVerifyPeer(settings.getVerifyMode())
                .withStartTls(settings.isStartTls());
    }

    private RedisURI uri(RedisURI.Builder address, @Nullable RedisCredentialsProvider login, int database) {
        settings.getClientName().ifPresent(address::withClientName);
        Optional.ofNullable(login).ifPresent(address::withAuthentication);
        return address.withDatabase(database)
                .withTimeout(settings.getCommandTimeout())
                .build();
    }

    /** What is handed to the builder counts as borrowed, so shutting these down leaves the application's threads running. */
    private ClientResources resources() {
        ClientResources shared = theirs.getResources();
        NettyCustomizer inherited = shared.nettyCustomizer();
        return shared.mutate()
                .eventLoopGroupProvider(shared.eventLoopGroupProvider())
                .eventExecutorGroup(shared.eventExecutorGroup())
                .timer(shared.timer())
                .commandLatencyRecorder(shared.commandLatencyRecorder())
                .commandLatencyPublisherOptions(DefaultEventPublisherOptions.disabled())
                .nettyCustomizer(new NettyCustomizer() {
                    @Override
                    public void afterBootstrapInitialized(Bootstrap bootstrap) {
                        inherited.afterBootstrapInitialized(bootstrap);
                    }

                    /** Calls that arrive together share one write, which is where a round trip's cost lies. */
                    @Override
                    public void afterChannelInitialized(Channel channel) {
                        channel.pipeline().addLast(new FlushConsolidationHandler(256, true));
                        inherited.afterChannelInitialized(channel);
                    }
                })
                .build();
    }

    /** The wait is bounded: if this is the last client on the shared threads, they may end before they can say so. */
    private void shutDown(AbstractRedisClient client) {
        long timeout = settings.getShutdownTimeout().toMillis();
        long patience = timeout + 1000;
        client.shutdownAsync(settings.getShutdownQuietPeriod().toMillis(), timeout, MILLISECONDS)
                .handle((done, failure) -> true)
                .completeOnTimeout(false, patience, MILLISECONDS)
                .join();
        client.getResources().shutdown().awaitUninterruptibly(patience);
    }
}
