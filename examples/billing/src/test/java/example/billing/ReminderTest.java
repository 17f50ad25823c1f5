package example.billing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.IdempotencyException;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import dev.onceguard.RefusalCode;
import dev.onceguard.testing.App;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.RecordInterceptor;
import org.springframework.kafka.test.EmbeddedKafkaBroker;
import org.springframework.kafka.test.EmbeddedKafkaKraftBroker;
import org.springframework.kafka.test.utils.KafkaTestUtils;

class ReminderTest {
    private static final EmbeddedKafkaBroker broker = new EmbeddedKafkaKraftBroker(1, 1, "reminders", "reminders-dlt");
    private static final Queue<RefusalCode> refusals = new ConcurrentLinkedQueue<>();
    private static final Queue<String> deadLetters = new ConcurrentLinkedQueue<>();
    private static App app;

    private final String id = UUID.randomUUID().toString();
    private final Mailer mailer = app.bean(Mailer.class);

    /** The application, with a witness of its refusals and dead letters. */
    @Import(BillingApplication.class)
    static class Watched implements RecordInterceptor<Object, Object> {
        @Override
        public ConsumerRecord<Object, Object> intercept(
                ConsumerRecord<Object, Object> message, Consumer<Object, Object> consumer) {
            return message;
        }

        @Override
        public void failure(
                ConsumerRecord<Object, Object> message, Exception failure, Consumer<Object, Object> consumer) {
            if (failure.getCause() instanceof IdempotencyException refusal) {
                refusals.add(refusal.code());
            }
        }

        @KafkaListener(topics = "reminders-dlt", groupId = "witness")
        void deadLetter(String text) {
            deadLetters.add(text);
        }
    }

    @BeforeAll
    static void start() {
        broker.afterPropertiesSet();
        app = Billing.start(Watched.class, "spring.kafka.bootstrap-servers=" + broker.getBrokersAsString());
    }

    @AfterAll
    static void stop() {
        app.close();
        broker.destroy();
    }

    @BeforeEach
    void forget() {
        refusals.clear();
    }

    /** Publishes this test's event, and returns its offset. */
    @SuppressWarnings("unchecked")
    private long publish() {
        ProducerRecord<String, String> message = new ProducerRecord<>("reminders", id);
        message.headers().add("event-id", id.getBytes(UTF_8));
        KafkaTemplate<String, String> kafka = app.bean(KafkaTemplate.class);
        return kafka.send(message).join().getRecordMetadata().offset();
    }

    private static boolean isAcknowledged(long offset) throws Exception {
        OffsetAndMetadata next =
                KafkaTestUtils.getCurrentOffset(broker.getBrokersAsString(), "billing", "reminders", 0);
        return next != null && next.offset() > offset;
    }

    private static void awaitAcknowledged(long offset) {
        await().atMost(60, SECONDS).until(() -> isAcknowledged(offset));
    }

    private static void awaitRefusals(RefusalCode code, int count) {
        await().atMost(60, SECONDS)
                .until(() -> refusals.stream().filter(code::equals).count() >= count);
    }

    /** Holds this event's key as another instance would, publishes it, and fails once it was refused so often. */
    private void failElsewhere(int tries, Exception failure) {
        Operation operation = Operation.of("send_reminder", id).withNoRetryFor(List.of(TimeoutException.class));
        assertThatThrownBy(() -> app.bean(IdempotencyGuard.class).run(operation, Void.class, attempt -> {
                    long offset = publish();
                    awaitRefusals(RefusalCode.IN_PROGRESS, tries);
                    assertThat(isAcknowledged(offset)).isFalse();
                    throw failure;
                }))
                .isSameAs(failure);
    }

    @Test
    void aRedeliveredMessageIsSkipped() {
        publish();
        awaitAcknowledged(publish());

        assertThat(mailer.sent()).containsOnlyOnce(id);
        assertThat(refusals).isEmpty();
    }

    @Test
    void inProgressIsRetriedUntilTheOtherTryFails() {
        // More than the ten tries of Spring Kafka's default handler.
        failElsewhere(11, new IllegalStateException());

        await().atMost(60, SECONDS)
                .untilAsserted(() -> assertThat(mailer.sent()).containsOnlyOnce(id));
        assertThat(deadLetters).doesNotContain(id);
    }

    @Test
    void anUnavailableStoreIsRetriedUntilItIsBack() throws Exception {
        JdbcTemplate sql = app.bean(JdbcTemplate.class);
        long offset;
        sql.execute("ALTER TABLE onceguard_record RENAME TO away");
        try {
            offset = publish();
            awaitRefusals(RefusalCode.STORE_UNAVAILABLE, 5);
            assertThat(isAcknowledged(offset)).isFalse();
            assertThat(mailer.sent()).doesNotContain(id);
        } finally {
            sql.execute("ALTER TABLE away RENAME TO onceguard_record");
        }
        awaitAcknowledged(offset);

        assertThat(mailer.sent()).containsOnlyOnce(id);
    }

    @Test
    void anUnknownOutcomeGoesToTheDeadLetterTopic() {
        failElsewhere(1, new TimeoutException());
        await().atMost(60, SECONDS).until(() -> deadLetters.contains(id));

        assertThat(refusals).endsWith(RefusalCode.OUTCOME_UNKNOWN);
        assertThat(mailer.sent()).doesNotContain(id);
    }
}
