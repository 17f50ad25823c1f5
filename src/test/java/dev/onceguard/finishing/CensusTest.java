package dev.onceguard.finishing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.engine.Engine;
import dev.onceguard.record.Edit;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.Ownership;
import dev.onceguard.record.Payload;
import dev.onceguard.record.Submission;
import dev.onceguard.steps.StoredOperation;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Together;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The gauge of what is not settled. */
@Tag("full")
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

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "redis", "memory"})
    void tenThousandThatKeepFailingAreCountedOnceEach(String store) {
        try (Database database = new Database(store.equals("postgresql") ? store : "h2");
                App app = ShopApp.start(
                        store.equals("postgresql")
                                ? database.with()
                                : new String[] {redis.property(), "onceguard.store=" + store},
                        "onceguard.finishing.threads=0")) {
            List<RecordId> ids = Together.run(10, thread -> IntStream.range(1000 * thread, 1000 * thread + 1000)
                            .mapToObj(i -> StoredOperation.plant(
                                            app,
                                            Submission.ofKey("many", "key " + i, "", Digest.NONE),
                                            0,
                                            CensusTest::failing)
                                    .id())
                            .toList())
                    .stream()
                    .flatMap(List::stream)
                    .toList();
            AtomicBoolean counted = new AtomicBoolean();
            // Each try moves its record to the end of what is due.
            CompletableFuture<?> tries = Together.inBackground(() -> {
                for (int i = 0; !counted.get(); i++) {
                    app.bean(Engine.class)
                            .records
                            .change(Edit.of(ids.get(i % ids.size())), found -> found.record()
                                    .withLeaseEnd(found.now()))
                            .join();
                }
            });

            try {
                assertThat(await().until(() -> gauge(app, "unfinished", "background"), count -> !count.isNaN()))
                        .isEqualTo(10_000);
            } finally {
                counted.set(true);
                tries.join();
            }
        }
    }

    private static OperationRecord failing(OperationRecord claimed, long now) {
        return Ownership.released(
                claimed.withPlan(new OperationRecord.Plan(
                        Payload.NONE, now + Duration.ofHours(1).toMillis(), 0)),
                now);
    }
}
