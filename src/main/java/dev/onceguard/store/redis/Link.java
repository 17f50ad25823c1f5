package dev.onceguard.store.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.onceguard.store.Threads;
import dev.onceguard.store.redis.Driver.Command;
import dev.onceguard.store.redis.Driver.Wire;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * A queue of commands for one server. They go out in order while a socket is open and few bytes are in flight, which bounds the
 * driver's copies of arguments and replies. A socket that fails or falls silent is closed, and the next command opens another.
 * No stage is completed under the lock.
 */
@RequiredArgsConstructor
@SuppressWarnings({"FutureReturnValueIgnored", "ReferenceEquality"}) // If a callback throws, the command expires.
final class Link {
    static final int MOST_BYTES = 4 << 20;
    private static final int MOST_WAITING = 10_000;
    private static final ThreadFactory OPENERS = Threads.named("connect");

    /** The command lost its socket or its server, and another try may succeed. */
    static final class Broken extends IOException {
        private static final long serialVersionUID = 1L;

        Broken(Throwable cause) {
            super(cause);
        }
    }

    @RequiredArgsConstructor
    private static final class Exchange {
        final Command command;
        final long size;
        final BooleanSupplier mayGo;
        final CompletableFuture<Object> reply = new CompletableFuture<>();

        @Nullable
        Wire via;

        /** When it began to wait, and then when it was sent. */
        long since = System.nanoTime();
    }

    private final Callable<Wire> connector;
    private final Queue<Exchange> waiting = new ArrayDeque<>();
    private final Set<Exchange> inFlight = new LinkedHashSet<>();
    private long bytesInFlight;
    private volatile @Nullable Wire wire;
    private @Nullable Thread opener;
    private boolean closed;

    /** Ends as {@link Wire#send} does. {@code mayGo} is asked at the last moment, and if it says no, the stage never ends. */
    CompletableFuture<Object> send(Command command, long size, BooleanSupplier mayGo) {
        Exchange exchange = new Exchange(command, size, mayGo);
        synchronized (this) {
            if (closed) {
                return failedFuture(new Broken(new IOException("The connection to Redis was closed")));
            }
            if (waiting.size() >= MOST_WAITING) {
                return failedFuture(new IOException("Too many calls are waiting for Redis"));
            }
            waiting.add(exchange);
        }
        advance();
        return exchange.reply;
    }

    private void advance() {
        Wire via = wire;
        if (via != null && !via.isOpen()) {
            drop(via, new IOException("Redis closed the connection"));
        }
        for (Exchange next = admit(); next != null; next = admit()) {
            transmit(next, requireNonNull(next.via));
        }
    }

    /** The next command that can go, which from now on counts as in flight. */
    private synchronized @Nullable Exchange admit() {
        if (wire == null && !waiting.isEmpty()) {
            open();
        }
        while (wire != null
                && !waiting.isEmpty()
                && (inFlight.isEmpty() || bytesInFlight + waiting.element().size <= MOST_BYTES)) {
            Exchange next = waiting.remove();
            if (next.mayGo.getAsBoolean()) {
                next.via = wire;
                next.since = System.nanoTime();
                inFlight.add(next);
                bytesInFlight += next.size;
                return next;
            }
        }
        return null;
    }

    private void transmit(Exchange exchange, Wire via) {
        via.send(exchange.command).whenComplete((reply, failure) -> {
            if (failure != null) {
                // The driver may have lost its place among the replies.
                drop(via, failure);
            } else if (reply instanceof Exception error && isLastWord(error)) {
                drop(via, error);
            } else {
                synchronized (this) {
                    bytesInFlight -= inFlight.remove(exchange) ? exchange.size : 0;
                }
                exchange.reply.complete(reply);
            }
            advance();
        });
    }

    /** A primary that has become a replica may have passed its host name on. After a protocol error, Redis hangs up. */
    private static boolean isLastWord(Exception error) {
        return Script.failedWith("READONLY", error) || Script.failedWith("Protocol error", error);
    }

    /** An opening outlasts the commands that expire meanwhile, since a credentials provider may take seconds. */
    synchronized void open() {
        if (wire == null && !closed && (opener == null || !opener.isAlive())) {
            opener = OPENERS.newThread(this::connect);
            opener.start();
        }
    }

    private void connect() {
        try {
            Wire opened = connector.call();
            synchronized (this) {
                opener = null;
                if (closed) {
                    opened.close();
                } else {
                    wire = opened;
                }
            }
        } catch (Throwable e) {
            List<Exchange> refused;
            synchronized (this) {
                opener = null;
                refused = takeAll(waiting);
            }
            fail(refused, e);
        }
        advance();
    }

    /** Fails what has waited for the whole timeout, and closes a socket that has left a command unanswered for as long. */
    void expire(Duration timeout) {
        long limit = System.nanoTime() - timeout.toNanos();
        List<Exchange> overdue = new ArrayList<>();
        Wire silent;
        synchronized (this) {
            while (!waiting.isEmpty() && waiting.element().since - limit <= 0) {
                overdue.add(waiting.remove());
            }
            silent = !inFlight.isEmpty() && inFlight.iterator().next().since - limit <= 0 ? wire : null;
        }
        TimeoutException why = new TimeoutException("No reply within " + timeout.toMillis() + " ms");
        fail(overdue, why);
        drop(silent, why);
        advance();
    }

    private void drop(@Nullable Wire broken, Throwable cause) {
        List<Exchange> lost;
        synchronized (this) {
            if (broken == null || broken != wire) {
                return;
            }
            lost = takeAll(inFlight);
            bytesInFlight = 0;
            wire = null;
        }
        broken.close();
        fail(lost, new Broken(cause));
    }

    void close() {
        List<Exchange> unsent;
        synchronized (this) {
            closed = true;
            unsent = takeAll(waiting);
        }
        IOException why = new IOException("The connection to Redis was closed");
        drop(wire, why);
        fail(unsent, new Broken(why));
    }

    private static List<Exchange> takeAll(Collection<Exchange> exchanges) {
        List<Exchange> all = List.copyOf(exchanges);
        exchanges.clear();
        return all;
    }

    private static void fail(List<Exchange> exchanges, Throwable cause) {
        exchanges.forEach(exchange -> exchange.reply.completeExceptionally(cause));
    }
}
