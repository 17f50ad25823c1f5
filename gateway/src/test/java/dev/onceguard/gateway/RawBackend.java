package dev.onceguard.gateway;

import dev.onceguard.testing.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A backend that does what a test says with each connection, byte by byte, and then closes it. */
final class RawBackend implements Server {
    interface Script {
        void serve(Wire wire) throws Exception;
    }

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final ServerSocket server;
    private volatile Script script = wire -> {};

    RawBackend() {
        try {
            server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        threads.execute(this::accept);
    }

    void does(Script next) {
        script = next;
    }

    /** Answers each request so, and keeps its head and body. */
    List<String> answers(String answer) {
        List<String> requests = new CopyOnWriteArrayList<>();
        does(wire -> {
            String head = wire.readHead();
            requests.add(head + wire.readBody(head));
            wire.write(answer);
        });
        return requests;
    }

    private void accept() {
        try (Socket socket = server.accept()) {
            threads.execute(this::accept);
            script.serve(new Wire(socket));
        } catch (Exception ended) {
            // A test sees that in what its client gets.
        }
    }

    @Override
    public int port() {
        return server.getLocalPort();
    }

    @Override
    public void close() {
        try {
            server.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        threads.shutdownNow();
    }
}
