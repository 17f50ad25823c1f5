package dev.onceguard.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.App;
import dev.onceguard.testing.FaultProxy;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Together;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;

/** The latency of small first requests when a proxy makes the way to Redis long or narrow. */
final class NetworkBench {
    private NetworkBench() {}

    static void far() {
        onEachDriver((app, proxy) -> {
            proxy.delayMillis = 25;
            for (int clients : new int[] {1, 2, 32}) {
                measure(app, clients + " at once", clients);
            }
        });
    }

    static void narrow() {
        onEachDriver((app, proxy) -> {
            proxy.bytesPerSecond = 100_000_000 / 8;
            measure(app, "alone", 1);
            AtomicBoolean stop = new AtomicBoolean();
            CompletableFuture<?> large = Together.background(() -> Together.run(32, client -> {
                while (!stop.get()) {
                    app.post("/large").newKey().send();
                }
                return client;
            }));
            measure(app, "beside large", 1);
            stop.set(true);
            proxy.bytesPerSecond = 0;
            large.join();
        });
    }

    private static void onEachDriver(BiConsumer<App, FaultProxy> scenario) {
        for (String driver : List.of("jedis", "lettuce")) {
            try (RedisProcess redis = new RedisProcess();
                    FaultProxy proxy = new FaultProxy(redis.port);
                    App app = App.start(
                            BenchApp.class,
                            "spring.data.redis.url=redis://127.0.0.1:" + proxy.port(),
                            "spring.data.redis.client-type=" + driver)) {
                System.out.println("  " + driver);
                Together.run(32, client -> time(app, 1));
                scenario.accept(app, proxy);
            }
        }
    }

    private static void measure(App app, String name, int clients) {
        double[] millis = Together.run(clients, client -> time(app, 2 * Comparison.SECONDS_EACH)).stream()
                .flatMap(List::stream)
                .mapToDouble(Double::doubleValue)
                .sorted()
                .toArray();
        System.out.printf(
                Locale.ROOT,
                "    %-13s p50 %6.1f ms  p99 %6.1f ms  (%d requests)%n",
                name,
                Comparison.median(millis),
                millis[millis.length * 99 / 100],
                millis.length);
    }

    private static List<Double> time(App app, int seconds) {
        List<Double> millis = new ArrayList<>();
        for (long end = System.nanoTime() + seconds * 1_000_000_000L; System.nanoTime() < end; ) {
            long start = System.nanoTime();
            assertThat(app.post("/body/guarded").json("[]").newKey().outcome()).isEqualTo("200");
            millis.add((System.nanoTime() - start) / 1e6);
        }
        return millis;
    }
}
