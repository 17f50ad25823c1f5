package dev.onceguard.engine;

import dev.onceguard.testing.Together;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.DynamicTest;

/** Cases that mostly wait for leases and retentions, and so run side by side. */
final class Cases {
    static final String IN_PROGRESS = "409 in_progress";
    static final String OUTCOME_UNKNOWN = "409 outcome_unknown";
    static final String UNAVAILABLE = "503 store_unavailable";

    private final List<DynamicTest> tests = new ArrayList<>();

    /** Starts it now. Its test only waits for it. */
    void add(String name, Runnable body) {
        CompletableFuture<Void> running = Together.inBackground(body);
        tests.add(DynamicTest.dynamicTest(name, () -> {
            Throwable failure = running.handle((ended, thrown) -> thrown).get();
            if (failure != null) {
                throw failure.getCause();
            }
        }));
    }

    List<DynamicTest> tests() {
        return tests;
    }

    /** Dozens of cases poll over HTTP at once, so they do it slowly enough to leave the instances time for their leases. */
    static ConditionFactory await() {
        return Awaitility.await().pollInterval(Duration.ofMillis(100));
    }

    /** Fails as soon as the assertion does, within that time or at its end. */
    static void throughout(Duration time, Runnable assertion) {
        long end = System.nanoTime() + time.toNanos();
        await().pollInterval(Duration.ofMillis(400)).until(() -> {
            boolean over = System.nanoTime() - end >= 0;
            assertion.run();
            return over;
        });
    }
}
