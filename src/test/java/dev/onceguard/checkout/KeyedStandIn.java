package dev.onceguard.checkout;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import lombok.SneakyThrows;

/**
 * A provider that takes keys, and refuses one that comes with other parameters. The card "slow" is charged and gets no answer,
 * "declined" is declined, and "secure" needs a confirmation.
 */
final class KeyedStandIn implements AutoCloseable {
    static final Duration TIMEOUT = Duration.ofSeconds(3);

    /** The item of each payment that stands. */
    final Map<String, String> standing = new ConcurrentHashMap<>();

    final Set<String> unconfirmed = ConcurrentHashMap.newKeySet();

    /** The items whose repeated charges it turns away for now. */
    final Set<String> stalled = ConcurrentHashMap.newKeySet();

    private final Map<String, String> requests = new ConcurrentHashMap<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final HttpServer server;

    @SneakyThrows
    KeyedStandIn() {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setExecutor(threads);
        server.createContext("/", exchange -> {
            try (exchange) {
                String key = exchange.getRequestHeaders().getFirst("Idempotency-Key");
                String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
                String path = exchange.getRequestURI().getPath();
                if (path.equals("/refund")) {
                    standing.remove(body);
                }
                exchange.sendResponseHeaders(
                        path.equals("/charge")
                                ? charge(key, body)
                                : path.equals("/paid") && unconfirmed.contains(body) ? 202 : 200,
                        0);
                exchange.getResponseBody().write((path.equals("/charge") ? key : body).getBytes(UTF_8));
            }
        });
        server.start();
    }

    private int charge(String key, String request) {
        String[] itemAndCard = request.split(" ", -1);
        String first = requests.putIfAbsent(key, request);
        if (first != null && !first.equals(request)) {
            return 400;
        }
        if (first != null && stalled.contains(itemAndCard[0])) {
            return 503;
        }
        if (itemAndCard[1].equals("declined")) {
            return 402;
        }
        if (first == null) {
            if (itemAndCard[1].equals("secure")) {
                unconfirmed.add(key);
            }
            standing.put(key, itemAndCard[0]);
            if (itemAndCard[1].equals("slow")) {
                LockSupport.parkNanos(TIMEOUT.multipliedBy(2).toNanos());
            }
        }
        return 200;
    }

    long paymentsFor(String item) {
        return standing.values().stream().filter(item::equals).count();
    }

    String property() {
        return "provider.port=" + server.getAddress().getPort();
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
