package dev.onceguard.store.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.event.DefaultEventPublisherOptions;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.output.IntegerOutput;
import io.lettuce.core.output.ValueOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.handler.flush.FlushConsolidationHandler;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisSocketConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;

/**
 * Opens Lettuce connections with the application's settings and on its threads. The client is the guard's own, so that its
 * options and its Netty handler leave the application's connections as they are.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a socket to close.
final class LettuceDriver implements Driver {
    /** The guard's client, and what else it has from one client of the application's. */
    private record Client(
            AbstractRedisClient theirs,
            RedisClient ours,
            @Nullable RedisCredentialsProvider login,
            @Nullable RedisCredentialsProvider sentinelLogin) {}

    private final LettuceConnectionFactory factory;
    private final LettuceClientConfiguration settings;
    private Client client;

    private LettuceDriver(LettuceConnectionFactory factory) {
        this.factory = factory;
        this.settings = factory.getClientConfiguration();
        this.client = newClient();
    }

    /** Returns null if only Spring Data knows the way to this factory's primaries. */
    static @Nullable Driver of(RedisConnectionFactory factory) {
        LettuceConnectionFactory lettuce = (LettuceConnectionFactory) factory;
        return lettuce.isRunning()
                        && lettuce.getClientConfiguration().getReadFrom().isEmpty()
                        && (lettuce.isClusterAware() || hasOneAddress((RedisClient) lettuce.getRequiredNativeClient()))
                ? new LettuceDriver(lettuce)
                : null;
    }

    /**
     * A factory for a static list of primary and replicas has no getter that says so, and reports localhost. Its client has no
     * address, which it complains of before it looks at the codec. Neither complaint opens a socket.
     */
    private static boolean hasOneAddress(RedisClient theirs) {
        try {
            theirs.connect((ByteArrayCodec) null).close();
            return true;
        } catch (IllegalArgumentException noCodec) {
            return true;
        } catch (IllegalStateException noAddress) {
            return false;
        }
    }

    @Override
    public RedisConfiguration servers() {
        return Optional.<RedisConfiguration>ofNullable(factory.getClusterConfiguration())
                .or(() -> Optional.ofNullable(factory.getSentinelConfiguration()))
                .or(() -> Optional.ofNullable(factory.getSocketConfiguration()))
                .orElse(factory.getStandaloneConfiguration());
    }

    @Override
    public RedisNode address() {
        return new RedisNode(factory.getHostName(), factory.getPort());
    }

    @Override
    public Wire connect(RedisNode node, boolean isSentinel) {
        Client current = follow();
        RedisURI.Builder uri = servers() instanceof RedisSocketConfiguration socket
                ? RedisURI.Builder.socket(socket.getSocket())
                : RedisURI.Builder.redis(requireNonNull(node.getHost()), requireNonNull(node.getPort()))
                        .withSsl(settings.isUseSsl())
                        .withVerifyPeer(settings.getVerifyMode())
                        .withStartTls(settings.isStartTls());
        uri.withDatabase(isSentinel || factory.isClusterAware() ? 0 : factory.getDatabase());
        uri.withTimeout(settings.getCommandTimeout());
        settings.getClientName().ifPresent(uri::withClientName);
        Optional.ofNullable(isSentinel ? current.sentinelLogin() : current.login())
                .ifPresent(uri::withAuthentication);
        return new LettuceWire(current.ours().connect(ByteArrayCodec.INSTANCE, uri.build()));
    }

    /** A context that is stopped and started replaces its client. The old one's threads may be gone, or its password changed. */
    private synchronized Client follow() {
        if (factory.isRunning() && !client.theirs().equals(factory.getNativeClient())) {
            close();
            client = newClient();
        }
        return client;
    }

    private Client newClient() {
        AbstractRedisClient theirs = factory.getRequiredNativeClient();
        RedisClient ours = RedisClient.create(borrow(theirs.getResources()));
        ours.setOptions(theirs.getOptions()
                .mutate()
                .autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .timeoutOptions(TimeoutOptions.create())
                .build());
        RedisCredentialsProviderFactory logins =
                settings.getRedisCredentialsProviderFactory().orElse(new RedisCredentialsProviderFactory() {});
        RedisSentinelConfiguration sentinel = factory.getSentinelConfiguration();
        return new Client(
                theirs,
                ours,
                logins.createCredentialsProvider(servers()),
                sentinel == null ? null : logins.createSentinelCredentialsProvider(sentinel));
    }

    /** What is handed to the builder counts as borrowed, so shutting these down leaves the application's threads running. */
    private static ClientResources borrow(ClientResources shared) {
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
    @Override
    public synchronized void close() {
        long timeout = settings.getShutdownTimeout().toMillis();
        long patience = timeout + 1000;
        client.ours()
                .shutdownAsync(settings.getShutdownQuietPeriod().toMillis(), timeout, MILLISECONDS)
                .handle((done, failure) -> true)
                .completeOnTimeout(false, patience, MILLISECONDS)
                .join();
        client.ours().getResources().shutdown().awaitUninterruptibly(patience);
    }

    private record LettuceWire(StatefulConnection<byte[], byte[]> connection) implements Wire {
        @Override
        public CompletableFuture<Object> send(Command command) {
            CommandArgs<byte[], byte[]> arguments = new CommandArgs<>(ByteArrayCodec.INSTANCE);
            command.arguments().forEach(arguments::add);
            CommandOutput<byte[], byte[], ?> output =
                    switch (command.name()) {
                        case "EVAL", "EVALSHA" -> new ValueOutput<>(ByteArrayCodec.INSTANCE);
                        case "WAIT" -> new IntegerOutput<>(ByteArrayCodec.INSTANCE);
                        default -> new ArrayOutput<>(ByteArrayCodec.INSTANCE);
                    };
            AsyncCommand<byte[], byte[], ?> sent = new AsyncCommand<>(
                    new io.lettuce.core.protocol.Command<>(CommandType.valueOf(command.name()), output, arguments));
            try {
                connection.dispatch(sent);
            } catch (RuntimeException e) {
                return failedFuture(e);
            }
            return sent.<Object>thenApply(reply -> reply)
                    .exceptionallyCompose(failure -> failure.getCause() instanceof RedisCommandExecutionException error
                            ? completedFuture(error)
                            : failedFuture(failure));
        }

        @Override
        public boolean isOpen() {
            return connection.isOpen();
        }

        @Override
        public void close() {
            // A client that shuts down closes its connections, and warns of a second closing.
            if (!(connection instanceof RedisChannelHandler<?, ?> handler && handler.isClosed())) {
                connection.closeAsync();
            }
        }
    }
}
