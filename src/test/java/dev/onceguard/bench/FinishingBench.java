package dev.onceguard.bench;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.engine.Engine;
import dev.onceguard.store.Store;
import dev.onceguard.testing.App;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Server;
import dev.onceguard.testing.Together;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.DoubleSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** What finishing with no client costs, and how soon it comes. */
final class FinishingBench {
    private static final int BACKLOG = 10_000;

    private FinishingBench() {}

    private static AppProcess start(String... properties) {
        return Benchmark.start(
                FinishingApp.class,
                Stream.concat(
                                Stream.of(
                                        "logging.level.root=OFF",
                                        "spring.data.redis.client-type=lettuce",
                                        "spring.datasource.hikari.maximum-pool-size=20"),
                                Stream.of(properties))
                        .toArray(String[]::new));
    }

    private static Wrk load(Server app, String path) {
        return Wrk.run(app, path, "new", 16);
    }

    static void cost() {
        try (RedisProcess redis = new RedisProcess();
                Database database = new Database("postgresql")) {
            for (String[] store : List.of(new String[] {redis.property()}, database.with())) {
                System.out.println(store.length == 1 ? "  Redis" : "  PostgreSQL");
                try (AppProcess app = start(store)) {
                    new Comparison()
                            .add("without", () -> load(app, "/plain"))
                            .add("finishWithin", () -> load(app, "/finishing"))
                            .print();
                }
            }
        }
    }

    /** The owner is killed before its first renewal, so each lease ends 9 s after its request was sent, or a little later. */
    static void lapse() {
        try (RedisProcess redis = new RedisProcess();
                AppProcess owner = start(redis.property(), "onceguard.lease=9s");
                AppProcess survivor = start(redis.property())) {
            Stream.of(owner, survivor).forEach(app -> load(app, "/finishing"));
            List<CompletableFuture<Reply>> firsts = IntStream.range(0, 20)
                    .mapToObj(i -> {
                        LockSupport.parkNanos(MILLISECONDS.toNanos(70));
                        return owner.post("/hanging?leaseEnd=" + (System.currentTimeMillis() + 9000))
                                .newKey()
                                .start();
                    })
                    .toList();
            await().until(() -> redis.<Long>ask(client -> client.zcard("idempotent:due3")) == firsts.size());
            owner.kill();
            JsonNode delays = await().atMost(Duration.ofMinutes(1))
                    .until(() -> survivor.get("/delays").send().json(), all -> all.size() == firsts.size());
            System.out.println("  from the lease's end to the next try: " + delays.get(0) + " to "
                    + delays.get(firsts.size() - 1) + " ms");
        }
    }

    static void backlog() {
        try (RedisProcess redis = new RedisProcess();
                AppProcess one = start(redis.property());
                AppProcess two = start(redis.property());
                AppProcess three = start(redis.property())) {
            List<AppProcess> all = List.of(one, two, three);
            LongSupplier finished = () -> all.stream()
                    .mapToLong(app -> app.get("/finished").send().json().asLong())
                    .sum();
            DoubleSupplier rate = () -> Comparison.median(IntStream.range(0, 3)
                    .mapToDouble(i -> load(one, "/finishing").perSecond())
                    .sorted()
                    .toArray());
            // A first backlog warms all three up.
            abandon(all, BACKLOG / 2);
            while (finished.getAsLong() < BACKLOG / 2) {
                load(one, "/finishing");
            }
            IntStream.range(0, 5).forEach(warm -> load(one, "/finishing"));
            double before = rate.getAsDouble();
            String heapBefore = two.get("/heap").send().text();
            long start = System.nanoTime();
            abandon(all, BACKLOG);
            double during = rate.getAsDouble();
            long left = BACKLOG * 3L / 2 - finished.getAsLong();
            String heapDuring = two.get("/heap").send().text();
            assertThat(left).as("the backlog outlasts the measurement").isPositive();
            await().atMost(Duration.ofMinutes(5))
                    .until(() -> redis.<Long>ask(client -> client.zcard("idempotent:due3")) == 0);
            long seconds = NANOSECONDS.toSeconds(System.nanoTime() - start);
            assertThat(finished.getAsLong()).as("each ends once").isEqualTo(BACKLOG * 3L / 2);
            double after = rate.getAsDouble();
            System.out.printf(
                    Locale.ROOT,
                    "  %d ended in %d s. Live requests: %.0f/s before, %.0f/s during, %.0f/s after, so %.2fx. Heap: %s MB before, %s MB with %d left%n",
                    BACKLOG,
                    seconds,
                    before,
                    during,
                    after,
                    2 * during / (before + after),
                    heapBefore,
                    heapDuring,
                    left);
        }
    }

    private static void abandon(List<AppProcess> instances, int count) {
        Together.run(10, client -> {
            IntStream.range(0, count / 10).forEach(i -> assertThat(
                            instances.get(i % 3).post("/abandoned").newKey().outcome())
                    .isEqualTo("409 in_progress"));
            return client;
        });
    }

    static void due() {
        try (RedisProcess redis = new RedisProcess();
                Database database = new Database("postgresql")) {
            due("Redis", new String[] {redis.property()}, (from, to) -> addDone(redis, from, to));
            due("PostgreSQL", database.with(), (from, to) -> {
                database.sql()
                        .sql(
                                "INSERT INTO onceguard_record (id, format, state, attempt, lease_end, expires_at, token_life, retention, started_at) SELECT 'idempotent:{' || n || '}', 1, 'D', 1, 0, 9999999999999, 0, 0, 0 FROM generate_series(?, ? - 1) n")
                        .params(from, to)
                        .update();
                List.of("VACUUM ANALYZE", "CHECKPOINT")
                        .forEach(step -> database.sql().sql(step).update());
            });
        }
    }

    private static void due(String name, String[] store, BiConsumer<Integer, Integer> addDone) {
        try (App app = App.start(
                FinishingApp.class,
                Stream.concat(Stream.of(store), Stream.of("onceguard.finishing.threads=0", "logging.level.root=OFF"))
                        .toArray(String[]::new))) {
            IntStream.range(0, 10).forEach(i -> app.post("/abandoned").newKey().send());
            Supplier<List<Store.Due>> look = () -> app.bean(Engine.class).store.await(target -> target.due(0, 32));
            await().until(() -> look.get().size() == 10);
            for (int[] range : new int[][] {{0, 1000}, {1000, 1_000_000}}) {
                addDone.accept(range[0], range[1]);
                double[] millis = IntStream.range(0, 6000)
                        .mapToDouble(i -> {
                            long start = System.nanoTime();
                            assertThat(look.get()).hasSize(10);
                            return (System.nanoTime() - start) / 1e6;
                        })
                        .toArray();
                System.out.printf(
                        Locale.ROOT,
                        "  %-10s among %7d done: %.2f ms%n",
                        name,
                        range[1],
                        Comparison.median(
                                Arrays.stream(millis, 4000, 6000).sorted().toArray()));
            }
        }
    }

    static void addDone(RedisProcess redis, int from, int to) {
        IntStream.iterate(from, n -> n < to, n -> n + 1000)
                .forEach(n -> redis.ask(client -> client.eval(
                        "for i = ARGV[1], ARGV[1] + 999 do redis.call('SET', 'idempotent:{' .. i .. '}', '\\1D', 'EX', 3600) end",
                        0,
                        "" + n)));
    }
}
