package dev.onceguard.bench;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.RedisProcess;
import java.util.Locale;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import redis.clients.jedis.Jedis;

/** What the gauge of unsettled operations costs a Redis that holds a million records. */
final class CensusBench {
    private CensusBench() {}

    static void run() {
        try (RedisProcess redis = new RedisProcess();
                AppProcess app = Benchmark.start(
                        StepsApp.class,
                        redis.property(),
                        "management.metrics.enable.onceguard=true",
                        "management.endpoints.web.exposure.include=metrics,onceguard")) {
            FinishingBench.addDone(redis, 0, 1_000_000);
            long start = System.nanoTime();
            assertThat(app.get("/actuator/onceguard").outcome()).isEqualTo("200");
            double listing = (System.nanoTime() - start) / 1e9;
            assertThat(app.get("/actuator/metrics/onceguard.unsettled").outcome())
                    .isEqualTo("200");
            redis.ask(Jedis::configResetStat);
            LockSupport.parkNanos(SECONDS.toNanos(60));
            String stats = redis.ask(client -> client.info("commandstats"));
            System.out.printf(
                    Locale.ROOT,
                    "  a whole listing takes %.1f s. In a minute the gauge took %.2f%% of Redis's time, in %.0f steps of its scan%n",
                    listing,
                    figure(stats, "evalsha:calls=\\d+,usec=") / 60e4,
                    figure(stats, "scan:calls="));
        }
    }

    private static double figure(String stats, String before) {
        return Double.parseDouble(Pattern.compile("cmdstat_" + before + "(\\d+)")
                .matcher(stats)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1));
    }
}
