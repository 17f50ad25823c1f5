package example.checkout;
import static java.util.Objects.requireNonNull;
import static java.nio.charset.StandardCharsets.UTF_8;
import static dev.onceguard.OnCrash.RERUN;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.core.env.Environment;
import tools.jackson.databind.json.JsonMapper;
import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.Operations;
import dev.onceguard.OperationEnded;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.security.Principal;
import com.stripe.exception.StripeException;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.stereotype.Component;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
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
            String form = new String(exchange.getRequestBody().readAllBytes(), UTF_8) + "&" + exchange.getRequestURI().getRawQuery();
            Map<String, String> parameters = new HashMap<>();
            Stream.of(form.split("&")).map(pair -> pair.split("=", 2)).filter(pair -> pair.length == 2)
                    .forEach(pair -> parameters.put(URLDecoder.decode(pair[0], UTF_8), URLDecoder.decode(pair[1], UTF_8)));
            String path = exchange.getRequestURI().getPath();
            Answer answer = down ? Answer.error(503, "api_error") : once(exchange.getRequestHeaders().getFirst("Idempotency-Key"), parameters, () -> books.answer(path, parameters));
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
        return first.parameters().equals(parameters) ? first.answer().getNow(Answer.error(409, "idempotency_error")) : Answer.error(400, "idempotency_error");
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
