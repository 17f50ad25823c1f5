package dev.onceguard.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.autoconfigure.OnceguardAutoConfiguration;
import dev.onceguard.run.LedgerApp;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.Server;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.util.StringUtils;

/** The scenarios of bench/run. */
public final class Benchmark {
    private static final Map<String, Runnable> SCENARIOS = new LinkedHashMap<>();

    static {
        SCENARIOS.put("jedis", () -> on(new RedisBench("jedis", 64), RedisBench::compare));
        SCENARIOS.put(
                "lettuce",
                () -> on(new RedisBench("lettuce", 64), bench -> new Comparison(2)
                        .add("unguarded", bench::plain)
                        .add("two bare SETs", bench::bare)
                        .add("first request", bench::first)
                        .add("replay", bench::replay)
                        .print()));
        SCENARIOS.put("library", () -> on(new RedisBench("jedis", 64), Benchmark::withoutTheLibrary));
        SCENARIOS.put(
                "tokens",
                () -> on(new RedisBench("jedis", 64), bench -> new Comparison()
                        .add("unguarded", bench::plain)
                        .add("issue, spend", bench::tokens)
                        .print()));
        SCENARIOS.put("single", () -> on(new RedisBench("jedis", 1), RedisBench::compare));
        SCENARIOS.put("wide", () -> on(new RedisBench("jedis", 640), RedisBench::compare));
        SCENARIOS.put(
                "million",
                () -> on(new RedisBench("jedis", 64), bench -> {
                    bench.fillTo(1_000_000);
                    bench.compare();
                }));
        SCENARIOS.put("mvc", WaysBench::mvc);
        SCENARIOS.put("webflux", WaysBench::webFlux);
        SCENARIOS.put("encryption", WaysBench::encrypted);
        SCENARIOS.put("virtual", WaysBench::onVirtualThreads);
        SCENARIOS.put("mongodb", WaysBench::mongo);
        SCENARIOS.put("release-jedis", () -> ReleaseBench.redis("jedis"));
        SCENARIOS.put("release-lettuce", () -> ReleaseBench.redis("lettuce"));
        SCENARIOS.put("release-cluster", ReleaseBench::cluster);
        SCENARIOS.put("release-postgres", ReleaseBench::postgres);
        SCENARIOS.put("gateway", GatewayBench::run);
        SCENARIOS.put("far", NetworkBench::far);
        SCENARIOS.put("narrow", NetworkBench::narrow);
        SCENARIOS.put("failover", FailoverBench::run);
        SCENARIOS.put("postgres", Benchmark::postgres);
        SCENARIOS.put("dbos", StepsBench::againstDbos);
        SCENARIOS.put("many-steps", StepsBench::many);
        SCENARIOS.put("release-undoing", UndoingBench::run);
        SCENARIOS.put("finishing", FinishingBench::cost);
        SCENARIOS.put("lapse", FinishingBench::lapse);
        SCENARIOS.put("backlog", FinishingBench::backlog);
        SCENARIOS.put("due", FinishingBench::due);
        SCENARIOS.put("census", CensusBench::run);
        SCENARIOS.put("lab", LabBench::run);
        SCENARIOS.put("bodies", Benchmark::bodies);
    }

    private Benchmark() {}

    public static void main(String[] args) {
        List<String> names = args.length > 0
                ? List.of(args)
                : SCENARIOS.keySet().stream()
                        .filter(name ->
                                !name.equals("virtual") || Runtime.version().feature() >= 25)
                        .toList();
        assertThat(names).isSubsetOf(SCENARIOS.keySet());
        for (String name : names) {
            System.out.println(name + " (Java " + Runtime.version().feature() + ")");
            SCENARIOS.get(name).run();
        }
    }

    static AppProcess start(Class<?> source, String... properties) {
        return start(System.getProperty("java.class.path"), source, properties);
    }

    /** Unlike a test's JVM, a measured one has the optimising compiler. */
    static List<String> flags() {
        List<String> flags = new ArrayList<>(List.of("-XX:TieredStopAtLevel=4", "-Xms1g", "-Xmx1g"));
        flags.addAll(List.of(StringUtils.tokenizeToStringArray(System.getProperty("flags", ""), " ")));
        return flags;
    }

    static AppProcess start(String classPath, Class<?> source, String... properties) {
        return AppProcess.on(
                        classPath,
                        flags(),
                        source,
                        Stream.concat(
                                        Stream.of(
                                                "server.tomcat.max-keep-alive-requests=-1",
                                                "management.observations.enable.all=false",
                                                "management.metrics.enable.all=false"),
                                        Stream.of(properties))
                                .toArray(String[]::new))
                .ready();
    }

    private static void on(RedisBench bench, Consumer<RedisBench> scenario) {
        try (bench) {
            scenario.accept(bench);
        }
    }

    private static void withoutTheLibrary(RedisBench bench) {
        try (AppProcess bare = start(
                BenchApp.class,
                bench.redis.property(),
                "spring.data.redis.client-type=jedis",
                "spring.autoconfigure.exclude=" + OnceguardAutoConfiguration.class.getName())) {
            new Comparison()
                    .add("no library", () -> Wrk.run(bare, "/plain", "new", 64))
                    .add("with library", bench::plain)
                    .print();
        }
    }

    private static void postgres() {
        try (Database database = LedgerApp.database("postgresql");
                AppProcess app = start(LedgerApp.class, database.with())) {
            Comparison comparison = new Comparison(4)
                    .add("unguarded", () -> Wrk.run(app, "/unguarded", "new", 64))
                    .add("transactional", () -> Wrk.run(app, "/row", "new", 64));
            comparison.print();
            await().until(() -> database.count(
                            "SELECT (SELECT COUNT(*) FROM effects WHERE attempt > 0) - COUNT(*) FROM onceguard_record WHERE state = 'F'")
                    == 0);
            database.sql()
                    .sql(
                            "INSERT INTO onceguard_record (id, format, state, request, spender, attempt, lease_end, expires_at, token_life, retention, started_at, answer)"
                                    + " SELECT 'idempotent:{' || left(md5(n::text), 22) || '}', format, state, request, spender, attempt, lease_end, expires_at + n, token_life, retention, started_at, answer"
                                    + " FROM (SELECT * FROM onceguard_record WHERE state = 'F' LIMIT 1) sample, generate_series(1, 1000000) n")
                    .update();
            List.of("VACUUM ANALYZE", "CHECKPOINT")
                    .forEach(step -> database.sql().sql(step).update());
            System.out.println("  with a million more records:");
            comparison.print();
        }
    }

    /** The route without the guard binds the body to records, as the one with it does too. */
    private static void bodies() {
        try (AppProcess app = start(BenchApp.class, "onceguard.store=memory")) {
            // The first of these warms up.
            for (int orders : new int[] {12_000, 4000, 12_000, 36_000}) {
                String json = WaysBench.json(orders);
                String size = "%.1f MB".formatted(json.length() / 1048576.0);
                body(app, "/body/plain", size + ", unguarded", json, "200");
                body(app, "/body/guarded", size + ", guarded", json, "200");
            }
            body(app, "/body/guarded", "1 MB, too deep", "[".repeat(1 << 20), "413 request_too_large");
        }
    }

    private static void body(Server app, String path, String name, String json, String outcome) {
        Call call = app.post(path).json(json);
        double[] millis = IntStream.range(0, 41)
                .mapToDouble(i -> {
                    long start = System.nanoTime();
                    assertThat(call.newKey().outcome()).isEqualTo(outcome);
                    return (System.nanoTime() - start) / 1e6;
                })
                .sorted()
                .toArray();
        System.out.printf(Locale.ROOT, "  %-20s %6.1f ms%n", name, Comparison.median(millis));
    }
}
