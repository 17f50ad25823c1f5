package dev.onceguard.finishing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.App;
import dev.onceguard.testing.RedisProcess;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The gauge of what is not settled. */
class CensusTest {
    @AutoClose
    private final RedisProcess redis = new RedisProcess();

    private App start() {
        return ShopApp.start(
                new String[] {redis.property()}, "onceguard.key-prefix=shop:", "onceguard.finishing.threads=0");
    }

    private static double gauge(App app, String state, String waitsFor) {
        return app.bean(MeterRegistry.class)
                .get("onceguard.unsettled")
                .tags("state", state, "waits_for", waitsFor)
                .gauge()
                .value();
    }

    @Test
    void oneCountServesEveryInstanceAndGrowsOldWhenTheStoreIsDown() {
        try (App one = start();
                App other = start()) {
            for (String path : List.of("/checkout", "/checkout", "/undo")) {
                Shop shop = new Shop().next("save", path.equals("/undo") ? "timeout" : "busy");
                one.post(path).key(shop.job.id).json(shop.cart("")).send();
            }
            assertThat(redis.calls("scan"))
                    .as("while nobody reads it, only the one look for steps of 0.2.0")
                    .isLessThanOrEqualTo(1);

            await().until(() -> gauge(one, "unfinished", "background") == 2);
            long scans = redis.calls("scan");
            await().until(() -> gauge(other, "unfinished", "person") == 1);

            assertThat(List.of(gauge(other, "in_doubt", "person"), gauge(other, "stuck", "person")))
                    .containsOnly(0.0);
            assertThat(redis.calls("scan")).isEqualTo(scans);
            redis.kill();
            Gauge age = other.bean(MeterRegistry.class)
                    .get("onceguard.unsettled.age")
                    .gauge();
            double before = age.value();
            await().until(() -> age.value() > before);
            assertThat(gauge(other, "unfinished", "person")).isOne();
        }
    }
}
