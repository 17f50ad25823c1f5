package example.checkout;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/** Stripe's HTTP side, on loopback. It keeps the first answer to each key, a 500 too, and refuses a key that is running or has other parameters. */
@Component
class StripeStandIn implements AutoCloseable {
    record Answer(int status, Object body) {
        static Answer error(int status, String type) {
            return new Answer(status, Map.of("error", Map.of("type", type, "message", "The stand-in says " + type)));
        }
    }

    private record Kept(Map<String, String> parameters, CompletableFuture<Answer> answer) {}

    final StripeBooks books;
    volatile boolean down;

    private final Map<String, Kept> byKey = new ConcurrentHashMap<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final HttpServer server;

    StripeStandIn(Environment environment) throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 100);
        books = new StripeBooks(url(), environment);
        server.setExecutor(threads);
        server.createContext("/", this::serve);
        server.start();
    }

    final String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            String form = new String(exchange.getRequestBody().readAllBytes(), UTF_8) + "&"
                    + exchange.getRequestURI().getRawQuery();
            Map<String, String> parameters = new HashMap<>();
            Stream.of(form.split("&"))
                    .map(pair -> pair.split("=", 2))
                    .filter(pair -> pair.length == 2)
                    .forEach(pair ->
                            parameters.put(URLDecoder.decode(pair[0], UTF_8), URLDecoder.decode(pair[1], UTF_8)));
            String path = exchange.getRequestURI().getPath();
            Answer answer = down
                    ? Answer.error(503, "api_error")
                    : once(
                            exchange.getRequestHeaders().getFirst("Idempotency-Key"),
                            parameters,
                            () -> books.answer(path, parameters));
            byte[] json = JsonMapper.shared().writeValueAsBytes(answer.body());
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(answer.status(), json.length);
            exchange.getResponseBody().write(json);
        }
    }

    private Answer once(@Nullable String key, Map<String, String> parameters, Supplier<Answer> work) {
        Kept own = new Kept(parameters, new CompletableFuture<>());
        Kept first = key == null ? null : byKey.putIfAbsent(key, own);
        if (first == null) {
            own.answer().complete(work.get());
            return own.answer().join();
        }
        return first.parameters().equals(parameters)
                ? first.answer().getNow(Answer.error(409, "idempotency_error"))
                : Answer.error(400, "idempotency_error");
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
