package example.listeners;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.support.Acknowledgment;

/** Three ways to listen to Kafka. They need no error handler: a refused message waits, and is not acknowledged. */
@Configuration(proxyBeanMethods = false)
@Profile("kafka")
class KafkaReminders {
    private final Reminders reminders;

    KafkaReminders(Reminders reminders) {
        this.reminders = reminders;
    }

    @KafkaListener(topics = "plain")
    void remind(ConsumerRecord<String, String> message) {
        reminders.send(new String(message.headers().lastHeader("event-id").value(), UTF_8), message.value());
    }

    @KafkaListener(topics = "manual", ackMode = "MANUAL")
    void remindAndAcknowledge(ConsumerRecord<String, String> message, Acknowledgment acknowledgment) {
        remind(message);
        acknowledgment.acknowledge();
    }

    /** The exception tells the error handler where the batch stopped. */
    @KafkaListener(topics = "batch", batch = "true", ackMode = "MANUAL")
    void remindAll(List<ConsumerRecord<String, String>> batch, Acknowledgment acknowledgment) {
        for (ConsumerRecord<String, String> message : batch) {
            try {
                remind(message);
            } catch (RuntimeException e) {
                throw new BatchListenerFailedException("A reminder was not sent", e, message);
            }
        }
        acknowledgment.acknowledge();
    }
}
