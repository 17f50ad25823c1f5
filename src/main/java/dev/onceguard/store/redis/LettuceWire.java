package dev.onceguard.store.redis;

import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.output.IntegerOutput;
import io.lettuce.core.output.ValueOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** Lettuce's async connection. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a socket to close.
class LettuceWire implements Wire {
    static final ByteArrayCodec CODEC = ByteArrayCodec.INSTANCE;

    private final StatefulConnection<byte[], byte[]> connection;
    private final AtomicBoolean closed = new AtomicBoolean();

    LettuceWire(StatefulConnection<byte[], byte[]> connection) {
        this.connection = connection;
    }

    @Override
    public CompletableFuture<Object> send(Command command) {
        AsyncCommand<byte[], byte[], ?> sent = translate(command);
        CompletableFuture<Object> reply = new CompletableFuture<>() {
            @Override
            public boolean cancel(boolean interrupt) {
                return super.cancel(interrupt) && sent.cancel(interrupt);
            }
        };
        sent.whenComplete((result, failure) -> {
            if (failure == null || failure instanceof RedisCommandExecutionException) {
                reply.complete(failure == null ? result : failure);
            } else if (!reply.isDone()) {
                onFailure(failure);
                reply.completeExceptionally(failure);
            }
        });
        try {
            connection.dispatch(sent);
        } catch (RuntimeException e) {
            sent.completeExceptionally(e);
        }
        return reply;
    }

    @SuppressWarnings("ReferenceEquality") // The key is that very argument.
    private static AsyncCommand<byte[], byte[], ?> translate(Command command) {
        CommandArgs<byte[], byte[]> arguments = new CommandArgs<>(CODEC);
        for (byte[] argument : command.arguments()) {
            if (argument == command.key()) {
                arguments.addKey(argument);
            } else {
                arguments.add(argument);
            }
        }
        CommandOutput<byte[], byte[], ?> output =
                switch (command.name()) {
                    case EVAL, EVALSHA -> new ValueOutput<>(CODEC);
                    case WAIT -> new IntegerOutput<>(CODEC);
                    case SENTINEL -> new ArrayOutput<>(CODEC);
                };
        return new AsyncCommand<>(new io.lettuce.core.protocol.Command<>(
                CommandType.valueOf(command.name().name()), output, arguments));
    }

    /** After any failure but Redis's own error, Lettuce may have lost its place among the replies. */
    void onFailure(Throwable failure) {
        close();
    }

    @Override
    public boolean isOpen() {
        return !closed.get() && connection.isOpen();
    }

    @Override
    public void close() {
        // A client that shuts down closes its connections, and warns of a second closing.
        if (closed.compareAndSet(false, true)
                && !(connection instanceof RedisChannelHandler<?, ?> handler && handler.isClosed())) {
            connection.closeAsync();
        }
    }

    boolean isClosed() {
        return closed.get();
    }
}
