package dev.onceguard.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Server;
import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import redis.clients.jedis.Jedis;

/** Three steps against DBOS Transact on the same PostgreSQL, and the cost of many steps. */
final class StepsBench {
    private static final String POOL = "spring.datasource.hikari.maximum-pool-size=20";

    private StepsBench() {}

    static void againstDbos() {
        Path jar = Path.of("bench", "dbos", "target", "dbos.jar");
        assertThat(jar).as("run ./mvnw -f bench/dbos package").exists();
        try (Database database = new Database("postgresql");
                RedisProcess redis = new RedisProcess();
                AppProcess dbos = new AppProcess(
                                Stream.concat(Benchmark.flags().stream(), Stream.of("-jar", jar.toString()))
                                        .toList(),
                                StepsBench.class,
                                database.with(POOL, "server.tomcat.max-keep-alive-requests=-1"))
                        .ready();
                AppProcess onSql = Benchmark.start(StepsApp.class, database.with(POOL));
                AppProcess onRedis =
                        Benchmark.start(StepsApp.class, redis.property(), "spring.data.redis.client-type=lettuce")) {
            for (int connections : new int[] {16, 64, 1}) {
                System.out.println("  connections: " + connections);
                new Comparison(connections == 16 ? 7 : 0)
                        .add("DBOS", () -> load(dbos, connections))
                        .add("PostgreSQL", () -> load(onSql, connections))
                        .add("Redis", () -> load(onRedis, connections))
                        .print();
            }
            assertThat(database.count("SELECT COUNT(*) FROM dbos.operation_outputs"))
                    .as("steps that DBOS recorded")
                    .isPositive();
            await().until(() -> database.count("SELECT COUNT(*) FROM onceguard_record WHERE state = 'R'") == 0);
        }
    }

    private static Wrk load(Server app, int connections) {
        return Wrk.run(app, "/checkout", "new", connections);
    }

    static void many() {
        try (RedisProcess redis = new RedisProcess();
                AppProcess app = Benchmark.start(StepsApp.class, redis.property())) {
            IntStream.range(0, 5).forEach(warm -> millis(app, 3000));
            for (int count : new int[] {300, 3000}) {
                System.out.printf(
                        Locale.ROOT,
                        "  %4d steps %7.0f ms%n",
                        count,
                        Comparison.median(IntStream.range(0, 5)
                                .mapToDouble(i -> millis(app, count))
                                .sorted()
                                .toArray()));
            }
            await().until(() -> redis.<Long>ask(Jedis::dbSize) == 15);
        }
    }

    private static double millis(Server app, int count) {
        long start = System.nanoTime();
        assertThat(app.post("/many?count=" + count).newKey().outcome()).isEqualTo("200");
        return (System.nanoTime() - start) / 1e6;
    }
}
