package dev.onceguard.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Server;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.SneakyThrows;
import redis.clients.jedis.Jedis;

/** Loads on one JVM and one Redis. Each checks that the work ran as often as it should, and left its records. */
final class RedisBench implements AutoCloseable {

    private static final String ORDER = order();

    final RedisProcess redis = new RedisProcess();
    final AppProcess app;
    private int connections;
    private final Map<String, List<Double>> costs = new TreeMap<>();
    private boolean keepRecords;

    RedisBench(String driver, int connections, String... properties) {
        this(System.getProperty("java.class.path"), driver, connections, properties);
    }

    RedisBench(String classPath, String driver, int connections, String... properties) {
        this.connections = connections;
        app = Benchmark.start(
                classPath,
                BenchApp.class,
                Stream.concat(
                                Stream.of(
                                        redis.property(),
                                        "spring.data.redis.client-type=" + driver,
                                        "onceguard.limits.tokens-per-second=1000000"),
                                Stream.of(properties))
                        .toArray(String[]::new));
    }

    @SneakyThrows
    private static String order() {
        return Files.readString(Path.of("bench/order.json"));
    }

    Wrk plain() {
        return load("unguarded", "/plain", "new");
    }

    Wrk bare() {
        redis.ask(Jedis::flushAll);
        Wrk load = load("two bare SETs", "/bare", "new");
        assertThat(redis.<Long>ask(Jedis::dbSize)).as("keys").isGreaterThanOrEqualTo(load.requests());
        // The requests that wrk left behind must not count as the next load's records.
        runs(app);
        return load;
    }

    /** Later loads come from a lone client, and the costs so far are printed. */
    void useOneConnection() {
        printCosts();
        connections = 1;
    }

    private Wrk load(String name, String path, String mode) {
        Duration jvm = app.cpu();
        Duration store = redis.cpu();
        Wrk load = Wrk.run(app, path, mode, connections);
        note(name + ": JVM CPU microseconds per request", app.cpu().minus(jvm).toNanos() / 1e3 / load.requests());
        note(
                name + ": Redis CPU microseconds per request",
                redis.cpu().minus(store).toNanos() / 1e3 / load.requests());
        return load;
    }

    Wrk first() {
        return recorded("first request", "/guarded", "new");
    }

    /** Counts a token's issue and its spend as one. */
    Wrk tokens() {
        Wrk both = recorded("token flow", "/spend", "token");
        return new Wrk(both.requests() / 2, both.perSecond() / 2, both.p50Millis(), both.p99Millis());
    }

    private Wrk recorded(String name, String path, String mode) {
        if (!keepRecords) {
            redis.ask(Jedis::flushAll);
        }
        long keys = redis.ask(Jedis::dbSize);
        long runs = runs(app);
        long memory = info("used_memory:(\\d+)");
        long calls = calls();
        Wrk load = load(name, path, mode);
        long ran = runs(app) - runs;
        long added = redis.<Long>ask(Jedis::dbSize) - keys;
        // Each connection may leave one request unanswered, or one token unspent, when wrk stops.
        assertThat(added).as("records").isBetween(ran, ran + (mode.equals("token") ? connections : 0));
        assertThat(ran)
                .as("runs")
                .isGreaterThanOrEqualTo(mode.equals("token") ? load.requests() / 2 - connections : load.requests());
        note(name + ": Redis bytes per record", (double) (info("used_memory:(\\d+)") - memory) / added);
        note(name + ": Redis round trips", (double) (calls() - calls) / ran);
        return load;
    }

    Wrk replay() {
        return replay(app, () -> {
            long calls = calls();
            Wrk load = load("replay", "/guarded", "replay");
            note("replay: Redis round trips", (double) (calls() - calls) / load.requests());
            return load;
        });
    }

    /** Stores the answers that the load asks for, and checks that it runs no work. */
    static Wrk replay(Server server, Supplier<Wrk> replays) {
        IntStream.range(0, 64).forEach(key -> server.post("/guarded")
                .key("replayed-" + key)
                .json(ORDER)
                .send());
        long runs = runs(server);
        Wrk load = replays.get();
        assertThat(runs(server)).as("runs during replays").isEqualTo(runs);
        return load;
    }

    void fillTo(long records) {
        keepRecords = true;
        while (redis.<Long>ask(Jedis::dbSize) < records) {
            first();
        }
    }

    /** The count once the requests that wrk left behind have ended. */
    static long runs(Server server) {
        AtomicLong last = new AtomicLong(-1);
        return await().pollInterval(Duration.ofMillis(50))
                .until(() -> Long.parseLong(server.get("/runs").send().text()), now -> last.getAndSet(now) == now);
    }

    private long calls() {
        return info("cmdstat_evalsha:calls=(\\d+)");
    }

    private long info(String pattern) {
        Matcher found = Pattern.compile(pattern).matcher(redis.<String>ask(client -> client.info("all")));
        return found.find() ? Long.parseLong(found.group(1)) : 0;
    }

    private void note(String name, double value) {
        if (Comparison.measuring) {
            costs.computeIfAbsent(name, key -> new ArrayList<>()).add(value);
        }
    }

    void compare() {
        new Comparison()
                .add("unguarded", this::plain)
                .add("first request", this::first)
                .add("replay", this::replay)
                .print();
    }

    private void printCosts() {
        costs.forEach((name, values) -> System.out.printf(
                Locale.ROOT, "  %s %.2f%n", name, Comparison.median(Comparison.sorted(values, value -> value))));
        costs.clear();
    }

    @Override
    public void close() {
        printCosts();
        app.close();
        redis.close();
    }
}
