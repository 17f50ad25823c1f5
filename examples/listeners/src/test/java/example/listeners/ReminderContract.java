package example.listeners;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import dev.onceguard.testing.App;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** What each way of listening must do, on any broker. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ReminderContract {
    static final List<String> WAYS = List.of("plain", "manual", "batch");
    static final Queue<String> setAside = new ConcurrentLinkedQueue<>();

    App app;

    /** The event's text is its id. */
    abstract void publish(String way, String id);

    /** Whether the broker would deliver nothing again if this application were to stop now. */
    abstract boolean isAllAcknowledged(String way) throws Exception;

    /** Returns what brings it back. */
    abstract Runnable breakTheStore();

    void start(Class<?> source, String... properties) {
        app = App.start(
                source,
                Stream.concat(Stream.of("spring.config.name=application"), Stream.of(properties))
                        .toArray(String[]::new));
    }

    static String newId() {
        return UUID.randomUUID().toString();
    }

    static void waitUntil(Callable<Boolean> condition) {
        await().atMost(Duration.ofMinutes(1))
                .pollInterval(Duration.ofMillis(50))
                .until(condition);
    }

    List<String> sent() {
        return app.bean(Reminders.class).sent();
    }

    double refusals(String code) {
        return app.bean(MeterRegistry.class)
                .counter("onceguard.requests", "type", "send_reminder", "outcome", code)
                .count();
    }

    void publishUntilRefused(String way, String id, String code, int times) throws Exception {
        double before = refusals(code);
        publish(way, id);
        waitUntil(() -> refusals(code) >= before + times);
        assertThat(isAllAcknowledged(way)).isFalse();
    }

    /** Holds the event's key as another instance would, publishes it, and fails once it was refused so often. */
    void failElsewhere(String way, String id, int tries, Exception failure) {
        Operation operation = Operation.of("send_reminder", id).withNoRetryFor(List.of(TimeoutException.class));
        assertThatThrownBy(() -> app.bean(IdempotencyGuard.class).run(operation, Void.class, attempt -> {
                    publishUntilRefused(way, id, "in_progress", tries);
                    throw failure;
                }))
                .isSameAs(failure);
    }

    /** Sends one more event, and waits until everything up to that is settled. */
    void drain(String way) {
        String last = newId();
        publish(way, last);
        waitUntil(() -> sent().contains(last) && isAllAcknowledged(way));
    }

    @ParameterizedTest
    @FieldSource("WAYS")
    void duplicatesAreSkippedAndAcknowledgedInWhateverCompanyTheyCome(String way) {
        String[] ids = {newId(), newId(), newId()};
        Stream.of(0, 1).forEach(i -> publish(way, ids[i]));
        drain(way);
        Stream.of(0, 1, 2, 0, 0, 0, 0).forEach(i -> publish(way, ids[i]));
        drain(way);

        assertThat(sent()).containsOnlyOnce(ids);
        assertThat(setAside).doesNotContain(ids);
    }

    @ParameterizedTest
    @FieldSource("WAYS")
    void inProgressIsRetriedUntilTheOtherTryFails(String way) {
        String id = newId();
        // More than the ten tries of Spring Kafka's default handler.
        failElsewhere(way, id, 11, new IllegalStateException());
        drain(way);

        assertThat(sent()).containsOnlyOnce(id);
        assertThat(setAside).doesNotContain(id);
    }

    @ParameterizedTest
    @FieldSource("WAYS")
    void anUnavailableStoreIsRetriedUntilItIsBack(String way) throws Exception {
        assertSentOnceAfterAnOutage(way, 2);
    }

    void assertSentOnceAfterAnOutage(String way, int tries) throws Exception {
        String id = newId();
        Runnable restore = breakTheStore();
        try {
            publishUntilRefused(way, id, "store_unavailable", tries);
            assertThat(sent()).doesNotContain(id);
        } finally {
            restore.run();
        }
        drain(way);

        assertThat(sent()).containsOnlyOnce(id);
    }
}
