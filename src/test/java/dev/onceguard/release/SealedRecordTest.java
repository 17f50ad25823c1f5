package dev.onceguard.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.encryption.CardApp;
import dev.onceguard.release.RollingUpgrade.Submission;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Release;
import dev.onceguard.testing.Reply;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Version 0.1.0, which has no encryption, meets records that were sealed before it had left the fleet. */
@Tag("full")
class SealedRecordTest {
    @Test
    void theReleaseRefusesASealedRecordAndNeverRunsIt() {
        try (RedisProcess redis = new RedisProcess();
                AppProcess released =
                        new Release("0.1.0").start(UpgradeApp.class, redis.property(), "onceguard.store-timeout=20s");
                AppProcess current = AppProcess.of(
                        UpgradeApp.class,
                        redis.property(),
                        "onceguard.store-timeout=20s",
                        "onceguard.lease=1h",
                        "onceguard.encryption.keys=" + CardApp.KEY_A)) {
            released.ready();
            current.ready();
            for (String route : List.of("/key", "/token", "/bean", "/lambda")) {
                Submission order = Submission.of(route, current);
                CompletableFuture<Reply> first = order.beginAt(current);
                assertRefuses(released, order, "409 in_progress");
                order.openAt(current);
                assertThat(first.join().outcome()).isEqualTo("201");
                assertRefuses(released, order, "409 duplicate");

                Submission inDoubt = Submission.of(route, current);
                inDoubt.leaveInDoubtAt(current);
                assertRefuses(released, inDoubt, "409 outcome_unknown");
            }
        }
    }

    private static void assertRefuses(AppProcess released, Submission order, String refusal) {
        Call same = order.at(released);
        assertThat(List.of(
                        same.outcome(),
                        same.json("{\"item\":\"tea\",\"count\":3}").outcome()))
                .as(order.route())
                .containsOnly(refusal);
        assertThat(order.runsAt(released)).isZero();
    }
}
