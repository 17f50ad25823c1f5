package dev.onceguard.campaign;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import lombok.SneakyThrows;

/**
 * A warehouse and a payment provider on loopback, with books of their own. The warehouse honours keys, even after a release.
 * The provider charges on every call, can be searched, and remembers a decline by its key. Both lose replies, and book late.
 */
final class Market implements AutoCloseable {
    /** How long its clients wait for a reply. */
    static final Duration TIMEOUT = Duration.ofSeconds(1);

    /** A reservation or a charge that stands. */
    record Entry(String kind, String job, String key) {}

    final Map<String, Entry> books = new ConcurrentHashMap<>();
    /** The orders whose customers have confirmed their charges. */
    final Set<String> confirmed = ConcurrentHashMap.newKeySet();

    /** The orders for which anything was ever booked. */
    final Set<String> touched = ConcurrentHashMap.newKeySet();

    /** What the application's listener has said of each order. */
    final Map<String, Set<String>> events = new ConcurrentHashMap<>();

    final AtomicInteger faults = new AtomicInteger();
    private final Set<String> declinedKeys = new HashSet<>();
    private final Map<String, String> idByKey = new HashMap<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final HttpServer server;

    @SneakyThrows
    Market() {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 200);
        server.setExecutor(threads);
        server.createContext("/", exchange -> {
            try (exchange) {
                int draw = ThreadLocalRandom.current().nextInt(200);
                if (draw == 0) {
                    LockSupport.parkNanos(TIMEOUT.multipliedBy(2).toNanos());
                }
                Headers asked = exchange.getRequestHeaders();
                byte[] reply = book(
                                exchange.getRequestURI().getPath().substring(1),
                                asked.getFirst("Job"),
                                asked.getFirst("Idempotency-Key"),
                                asked.getFirst("Detail"))
                        .getBytes(UTF_8);
                if (draw < 5) {
                    faults.incrementAndGet();
                    return;
                }
                exchange.sendResponseHeaders(200, reply.length == 0 ? -1 : reply.length);
                exchange.getResponseBody().write(reply);
            }
        });
        server.start();
    }

    private synchronized String book(String action, String job, String key, String detail) {
        if (action.equals("confirmed")) {
            return confirmed.contains(job) ? "paid" : "";
        } else if (action.equals("tell")) {
            events.computeIfAbsent(job, first -> ConcurrentHashMap.newKeySet()).add(detail);
        } else if (action.equals("undo")) {
            books.remove(detail);
        } else if (action.equals("charge") && (detail.equals("bad") || declinedKeys.contains(key))) {
            declinedKeys.add(key);
            return "declined";
        } else if (action.equals("charge") || (action.equals("reserve") && !idByKey.containsKey(key))) {
            String id = UUID.randomUUID().toString();
            books.put(id, new Entry(action, job, key));
            idByKey.put(key, id);
            touched.add(job);
        }
        return idByKey.getOrDefault(key, "");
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
