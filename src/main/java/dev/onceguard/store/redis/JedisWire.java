package dev.onceguard.store.redis;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.onceguard.store.Threads;
import dev.onceguard.store.redis.Driver.Command;
import dev.onceguard.store.redis.Driver.Wire;
import java.io.IOException;
import java.net.Socket;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeoutException;
import lombok.AccessLevel;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisNode;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.DefaultJedisSocketFactory;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.RedisOutputStream;

/** A Jedis pipeline with one thread that writes and one that reads, so that a call does not wait for a distant reply. */
@RequiredArgsConstructor(access = AccessLevel.PRIVATE)
final class JedisWire implements Wire {
    private static final ThreadFactory THREADS = Threads.named("redis-pipeline");
    // A nearby Redis answers within this time, and calls gather into the next write meanwhile.
    private static final long GATHER_NANOS = MILLISECONDS.toNanos(2);

    private record Exchange(Command command, CompletableFuture<Object> reply) {}

    private final Socket socket;
    private final Connection connection;
    private final BlockingQueue<Exchange> unsent = new LinkedBlockingQueue<>();
    /** Only their order pairs them with replies, so nobody but the reader removes one. */
    private final Queue<Exchange> unanswered = new ConcurrentLinkedQueue<>();

    private final Thread writer = THREADS.newThread(this::write);
    private volatile @Nullable Throwable failure;

    static Wire open(RedisNode node, JedisClientConfig config) throws IOException {
        HostAndPort address = new HostAndPort(requireNonNull(node.getHost()), requireNonNull(node.getPort()));
        Socket socket = new DefaultJedisSocketFactory(address, config).createSocket();
        try {
            JedisWire wire = new JedisWire(socket, new Connection(() -> socket, config));
            wire.connection.setSoTimeout(0);
            THREADS.newThread(wire::read).start();
            wire.writer.start();
            return wire;
        } catch (Throwable e) {
            socket.close();
            throw e;
        }
    }

    @Override
    public CompletableFuture<Object> send(Command command) {
        Exchange exchange = new Exchange(command, new CompletableFuture<>());
        unsent.add(exchange);
        Throwable cause = failure;
        if (cause != null) {
            exchange.reply().completeExceptionally(cause);
        }
        return exchange.reply();
    }

    private void write() {
        try {
            // After a failure, the connection's own way to send would read from under the reader.
            RedisOutputStream output = new RedisOutputStream(socket.getOutputStream());
            while (failure == null) {
                Exchange next = unsent.take();
                unanswered.add(next);
                Protocol.sendCommand(output, translate(next.command()));
                if (unsent.isEmpty()) {
                    output.flush();
                    gatherUntil(next.reply());
                }
            }
        } catch (Throwable e) {
            end(e);
        }
    }

    private static CommandArguments translate(Command command) {
        CommandArguments arguments = new CommandArguments(Protocol.Command.valueOf(command.name()));
        command.arguments().forEach(arguments::add);
        return arguments;
    }

    private static void gatherUntil(CompletableFuture<Object> reply) throws ExecutionException, InterruptedException {
        try {
            reply.get(GATHER_NANOS, NANOSECONDS);
        } catch (TimeoutException e) {
            // The next write does not depend on it.
        }
    }

    private void read() {
        try {
            while (failure == null) {
                Object reply;
                try {
                    reply = connection.getUnflushedObject();
                } catch (JedisDataException refusal) {
                    reply = refusal;
                }
                unanswered.remove().reply().complete(reply);
            }
        } catch (Throwable e) {
            end(e);
        }
    }

    @Override
    public boolean isOpen() {
        return failure == null;
    }

    @Override
    public void close() {
        end(new IOException("The socket to Redis was closed"));
    }

    private void end(Throwable cause) {
        Throwable first = requireNonNullElse(failure, cause);
        failure = first;
        writer.interrupt();
        try {
            socket.close();
        } catch (IOException e) {
            // It is closed all the same.
        }
        unanswered.forEach(exchange -> exchange.reply().completeExceptionally(first));
        unsent.forEach(exchange -> exchange.reply().completeExceptionally(first));
    }
}
