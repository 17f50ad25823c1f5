package dev.onceguard.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.onceguard.testing.ContractAnswers;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Server;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.zip.GZIPOutputStream;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;

/** Gives {@link ContractAnswers} on every path, and knows nothing of keys. If a job's script fails, it hangs up. */
final class Backend implements Server {
    static {
        // Without it, each answer waits for a delayed acknowledgement.
        System.setProperty("sun.net.httpserver.nodelay", "true");
    }

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Map<String, Received> received = new ConcurrentHashMap<>();
    private final HttpServer server;

    record Received(String target, HttpHeaders headers) {}

    Backend() {
        this(0);
    }

    Backend(int port) {
        try {
            server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.setExecutor(threads);
        server.createContext("/", this::answer);
        server.start();
    }

    private void answer(HttpExchange exchange) throws IOException {
        HttpHeaders asked = new HttpHeaders();
        exchange.getRequestHeaders().forEach(asked::addAll);
        String target = exchange.getRequestURI().toString();
        received.put(String.valueOf(asked.getFirst("Job")), new Received(target, asked));
        String sent = new String(exchange.getRequestBody().readAllBytes(), UTF_8);

        ResponseEntity<byte[]> answer =
                ContractAnswers.run(asked, target.equals("/large") ? "x".repeat(2 << 20) : sent);
        answer.getHeaders().forEach(exchange.getResponseHeaders()::put);
        byte[] body = answer.getBody();
        if (asked.getFirst("Pending") != null) {
            exchange.getResponseHeaders().set("Idempotent-Pending", "true");
        }
        if (String.valueOf(asked.getFirst("Accept-Encoding")).contains("gzip")) {
            exchange.getResponseHeaders().set("Content-Encoding", "gzip");
            body = gzip(body);
        }
        if (answer.getStatusCode().value() == 204) {
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
            return;
        }
        exchange.sendResponseHeaders(answer.getStatusCode().value(), body.length);
        if ("cut".equals(asked.getFirst("Script"))) {
            exchange.getResponseBody().write(body, 0, body.length - 1);
            exchange.getResponseBody().flush();
            throw new IOException("asked to cut the answer short");
        }
        exchange.getResponseBody().write(body);
        exchange.close();
    }

    private static byte[] gzip(byte[] plain) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (GZIPOutputStream out = new GZIPOutputStream(packed)) {
            out.write(plain);
        }
        return packed.toByteArray();
    }

    Received lastOf(Job job) {
        return received.get(job.id);
    }

    @Override
    public int port() {
        return server.getAddress().getPort();
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
