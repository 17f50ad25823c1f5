package dev.onceguard.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.store.Threads;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import lombok.SneakyThrows;

/** A TCP proxy on loopback that can delay, cut and swallow what passes through it. */
public final class FaultProxy implements AutoCloseable {
    private final ServerSocket listener;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final Set<Socket> swallowed = ConcurrentHashMap.newKeySet();
    private final AtomicLong requestsFreeAt = new AtomicLong(System.nanoTime());
    private final AtomicLong repliesFreeAt = new AtomicLong(System.nanoTime());
    private final int target;

    /** What all connections together may carry in each direction, or 0 for no limit. */
    public volatile long bytesPerSecond;

    /** The first request that contains this text goes nowhere, nor does anything after it on its connection. */
    public final AtomicReference<String> swallowFrom = new AtomicReference<>();

    /** Each chunk waits this long, in both directions. */
    public volatile long delayMillis;

    /** The server gets the requests, and its replies go nowhere. */
    public volatile boolean dropReplies;

    /** The first request that contains this text turns {@link #dropReplies} on. */
    public final AtomicReference<String> dropRepliesAfter = new AtomicReference<>();

    /** The first request that contains this text is delivered, and its connection is cut before any reply. */
    public final AtomicReference<String> cutAfter = new AtomicReference<>();

    /** The first reply that contains this text is delivered up to it, and its connection is then cut. */
    public final AtomicReference<String> cutReplyAt = new AtomicReference<>();

    /** The first reply that contains this text is delivered up to it, and its connection then stays open and silent. */
    public final AtomicReference<String> stallReplyAt = new AtomicReference<>();

    @SneakyThrows
    public FaultProxy(int target) {
        this.target = target;
        listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
        Threads.named("proxy").newThread(this::accept).start();
    }

    public int port() {
        return listener.getLocalPort();
    }

    private void accept() {
        while (!listener.isClosed()) {
            Socket client = null;
            try {
                client = listener.accept();
                Socket server = new Socket(InetAddress.getLoopbackAddress(), target);
                pump(client, server, true);
                pump(server, client, false);
            } catch (IOException e) {
                shut(client);
            }
        }
    }

    private void pump(Socket from, Socket to, boolean request) throws IOException {
        sockets.add(from);
        to.setTcpNoDelay(true);
        // Chunks wait out their delay here, side by side as on a long wire.
        ExecutorService wire = Executors.newSingleThreadExecutor(Threads.named("proxy"));
        Threads.named("proxy")
                .newThread(() -> {
                    try {
                        carry(from, to, request, wire);
                    } catch (IOException cut) {
                        shut(from);
                    }
                    wire.execute(() -> shut(to));
                    wire.shutdown();
                })
                .start();
    }

    private void carry(Socket from, Socket to, boolean request, Executor wire) throws IOException {
        byte[] chunk = new byte[16_384];
        for (int count; (count = from.getInputStream().read(chunk)) >= 0; ) {
            if (request && fires(cutAfter, chunk, count)) {
                shut(from);
            }
            if (request && fires(dropRepliesAfter, chunk, count)) {
                dropReplies = true;
            }
            if (request && fires(swallowFrom, chunk, count)) {
                swallowed.add(from);
            }
            if (swallowed.contains(from) || (!request && dropReplies)) {
                // A client that missed one reply must never take a later one for it.
                from.getInputStream().transferTo(OutputStream.nullOutputStream());
                return;
            }
            if (!request && deliversUpTo(cutReplyAt, chunk, count, to, wire)) {
                return;
            }
            if (!request && deliversUpTo(stallReplyAt, chunk, count, to, wire)) {
                from.getInputStream().transferTo(OutputStream.nullOutputStream());
                return;
            }
            throttle(request ? requestsFreeAt : repliesFreeAt, count);
            long due = System.nanoTime() + MILLISECONDS.toNanos(delayMillis);
            byte[] copy = Arrays.copyOf(chunk, count);
            wire.execute(() -> {
                sleepUntil(due);
                try {
                    to.getOutputStream().write(copy);
                } catch (IOException cut) {
                    shut(from);
                }
            });
        }
    }

    private boolean deliversUpTo(AtomicReference<String> trigger, byte[] chunk, int count, Socket to, Executor wire) {
        String text = trigger.get();
        if (text == null || !fires(trigger, chunk, count)) {
            return false;
        }
        byte[] part = Arrays.copyOf(chunk, new String(chunk, 0, count, ISO_8859_1).indexOf(text));
        wire.execute(() -> {
            try {
                to.getOutputStream().write(part);
            } catch (IOException cut) {
                shut(to);
            }
        });
        return true;
    }

    private void throttle(AtomicLong freeAt, int bytes) {
        long rate = bytesPerSecond;
        if (rate > 0) {
            // A millisecond of credit makes up for oversleeping.
            long earliest = System.nanoTime() - 1_000_000;
            sleepUntil(freeAt.updateAndGet(free -> Math.max(free, earliest) + bytes * 1_000_000_000L / rate));
        }
    }

    private static void sleepUntil(long due) {
        while (due - System.nanoTime() > 0) {
            LockSupport.parkNanos(due - System.nanoTime());
        }
    }

    /** From now on the open connections carry nothing, and neither end is told. New ones work. */
    public void forgetConnections() {
        swallowed.addAll(sockets);
    }

    private static boolean fires(AtomicReference<String> trigger, byte[] chunk, int count) {
        String text = trigger.get();
        return text != null
                && new String(chunk, 0, count, ISO_8859_1).contains(text)
                && trigger.getAndSet(null) != null;
    }

    /** Ends every fault, and cuts the connections that are open. */
    public void cut() {
        delayMillis = 0;
        bytesPerSecond = 0;
        dropReplies = false;
        // A copy, since a client may connect again at once.
        List.copyOf(sockets).forEach(this::shut);
    }

    @SneakyThrows
    private void shut(Socket socket) {
        if (socket != null) {
            sockets.remove(socket);
            swallowed.remove(socket);
            socket.close();
        }
    }

    @Override
    @SneakyThrows
    public void close() {
        listener.close();
        cut();
    }
}
