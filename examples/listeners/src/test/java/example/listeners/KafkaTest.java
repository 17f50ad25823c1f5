package example.listeners;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.springframework.context.annotation.Import;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.test.EmbeddedKafkaBroker;
import org.springframework.kafka.test.EmbeddedKafkaKraftBroker;
import org.springframework.kafka.test.utils.KafkaTestUtils;

/** Against Kafka's own broker, which runs in this JVM. */
class KafkaTest extends ReminderContract {
    private final EmbeddedKafkaBroker broker =
            new EmbeddedKafkaKraftBroker(1, 1, "plain", "manual", "batch", "plain-dlt", "manual-dlt", "batch-dlt");
    private final Map<String, Long> lastOffsets = new ConcurrentHashMap<>();

    @Import(ListenersApplication.class)
    static class Watched {
        @KafkaListener(
                topics = {"plain-dlt", "manual-dlt", "batch-dlt"},
                groupId = "witness")
        void deadLetter(String text) {
            setAside.add(text);
        }
    }

    @BeforeAll
    void startBroker() {
        broker.afterPropertiesSet();
        start(
                Watched.class,
                "spring.profiles.active=kafka",
                "spring.kafka.bootstrap-servers=" + broker.getBrokersAsString(),
                "spring.kafka.listener.poll-timeout=200ms",
                "spring.kafka.consumer.fetch-max-wait=50ms",
                "logging.level.org.springframework.kafka=OFF");
    }

    @AfterAll
    void stop() {
        app.close();
        broker.destroy();
    }

    @Override
    @SuppressWarnings("unchecked")
    void publish(String way, String id) {
        ProducerRecord<String, String> message = new ProducerRecord<>(way, id);
        message.headers().add("event-id", id.getBytes(UTF_8));
        KafkaTemplate<String, String> kafka = app.bean(KafkaTemplate.class);
        lastOffsets.put(way, kafka.send(message).join().getRecordMetadata().offset());
    }

    @Override
    boolean isAllAcknowledged(String way) throws Exception {
        OffsetAndMetadata next = KafkaTestUtils.getCurrentOffset(broker.getBrokersAsString(), "reminders", way, 0);
        return next != null && next.offset() > lastOffsets.get(way);
    }
}
