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
import java.util.Base64;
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
                () -> on(new RedisBench("lettuce", 64), bench -> new Comparison()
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
        SCENARIOS.put("virtual", () -> {
            assertThat(Runtime.version().feature())
                    .as("the Java version of JAVA_HOME")
                    .isGreaterThanOrEqualTo(25);
            on(new RedisBench("jedis", 64, "spring.threads.virtual.enabled=true"), RedisBench::compare);
        });
        SCENARIOS.put("release-jedis", () -> ReleaseBench.redis("jedis"));
        SCENARIOS.put("release-lettuce", () -> ReleaseBench.redis("lettuce"));
        SCENARIOS.put("release-cluster", ReleaseBench::cluster);
        SCENARIOS.put("release-postgres", ReleaseBench::postgres);
        SCENARIOS.put("encryption", Benchmark::encryption);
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
                    .add("no library", () -> Wrk.run(bare, "/plain", "new", 64, Comparison.SECONDS_EACH))
                    .add("with library", bench::plain)
                    .print();
        }
    }

    private static void encryption() {
        String key = Base64.getEncoder().encodeToString(new byte[32]);
        try (RedisBench plain = new RedisBench("jedis", 64);
                RedisBench sealed = new RedisBench("jedis", 64, "onceguard.encryption.keys=" + key)) {
            // Two JVMs share the cores, so their compilers need longer.
            new Comparison(2)
                    .add("first request", plain::first)
                    .add("sealed first", sealed::first)
                    .print();
            new Comparison()
                    .add("replay", plain::replay)
                    .add("sealed replay", sealed::replay)
                    .print();
            System.out.println("  the costs with a key, then without:");
        }
    }

    private static void postgres() {
        try (Database database = LedgerApp.database("postgresql");
                AppProcess app = start(LedgerApp.class, database.with())) {
            Comparison comparison = new Comparison()
                    .add("unguarded", () -> Wrk.run(app, "/unguarded", "new", 64, Comparison.SECONDS_EACH))
                    .add("transactional", () -> Wrk.run(app, "/row", "new", 64, Comparison.SECONDS_EACH));
            comparison.print();
            await().until(() -> database.count(
                            "SELECT (SELECT COUNT(*) FROM effects WHERE attempt > 0) - COUNT(*) FROM onceguard_record WHERE state IN ('R', 'D')")
                    == 0);
            database.sql()
                    .sql(
                            "INSERT INTO onceguard_record (id, format, state, request, spender, attempt, lease_end, expires_at, token_life, retention, started_at, answer)"
                                    + " SELECT 'idempotent:{' || left(md5(n::text), 22) || '}', format, state, request, spender, attempt, lease_end, expires_at + n, token_life, retention, started_at, answer"
                                    + " FROM (SELECT * FROM onceguard_record WHERE state = 'D' LIMIT 1) sample, generate_series(1, 1000000) n")
                    .update();
            List.of("VACUUM ANALYZE", "CHECKPOINT")
                    .forEach(step -> database.sql().sql(step).update());
            System.out.println("  with a million more records:");
            comparison.print();
        }
    }

    private static void bodies() {
        try (AppProcess app = AppProcess.of(
                        List.of("-XX:TieredStopAtLevel=4"), BenchApp.class, "onceguard.store=memory")
                .ready()) {
            for (int megabytes : new int[] {3, 1, 3, 9}) {
                String item = "{\"sku\":\"A-1000\",\"size\":[1,2],\"n\":12345}";
                body(
                        app,
                        megabytes + " MB",
                        "[" + (item + ",").repeat((megabytes << 20) / (item.length() + 1)) + item + "]",
                        "200");
            }
            body(app, "1 MB, too deep", "[".repeat(1 << 20), "413 request_too_large");
            body(app, "11 MB", " ".repeat(11 << 20), "413 request_too_large");
        }
    }

    private static void body(Server app, String name, String json, String outcome) {
        Call call = app.post("/body").json(json);
        long allocated = Long.parseLong(app.get("/allocated").send().text());
        double[] millis = IntStream.range(0, 15)
                .mapToDouble(i -> {
                    long start = System.nanoTime();
                    assertThat(call.newKey().outcome()).isEqualTo(outcome);
                    return (System.nanoTime() - start) / 1e6;
                })
                .sorted()
                .toArray();
        allocated = Long.parseLong(app.get("/allocated").send().text()) - allocated;
        System.out.printf(
                Locale.ROOT,
                "  %-15s %6.1f ms  %6.1f MB allocated%n",
                name,
                Comparison.median(millis),
                allocated / 1048576.0 / millis.length);
    }
}
