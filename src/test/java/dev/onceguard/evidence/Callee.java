package dev.onceguard.evidence;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import lombok.SneakyThrows;

/** Another service. It books each POST once for its key, and then answers as its path says: a status, "stall" or "hang-up". */
final class Callee implements AutoCloseable {
    private final Map<String, Set<String>> bookings = new ConcurrentHashMap<>();
    private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final HttpServer server;

    @SneakyThrows
    Callee() {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setExecutor(threads);
        server.createContext("/", this::answer);
        server.start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    /** The keys under which it has booked the job, which a request names as its query. */
    Set<String> bookings(String job) {
        return bookings.computeIfAbsent(job, none -> ConcurrentHashMap.newKeySet());
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            String path = exchange.getRequestURI().getPath().substring(1);
            String key = exchange.getRequestHeaders().getFirst("Idempotency-Key");
            if (exchange.getRequestMethod().equals("POST") && !path.startsWith("4")) {
                bookings(exchange.getRequestURI().getQuery())
                        .add(key != null ? key : UUID.randomUUID().toString());
            }
            if (path.equals("stall")) {
                closed.join();
            } else if (!path.equals("hang-up")) {
                exchange.sendResponseHeaders(Integer.parseInt(path), -1);
            }
        }
    }

    @Override
    public void close() {
        closed.complete(true);
        server.stop(0);
        threads.shutdown();
    }
}
