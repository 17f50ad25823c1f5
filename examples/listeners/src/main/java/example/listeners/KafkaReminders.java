package example.listeners;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.kafka.KafkaException;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.util.backoff.FixedBackOff;

/** Three ways to listen to Kafka, and the one error handler that they all need. */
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

    /**
     * Spring Kafka's default handler acknowledges a message after ten tries, and so loses it. This one never gives up on one
     * that must come again. Any other goes to the topic that ends in {@code -dlt}, after three tries.
     */
    @Bean
    static DefaultErrorHandler errorHandler(KafkaTemplate<?, ?> kafka) {
        DeadLetterPublishingRecoverer deadLetters = new DeadLetterPublishingRecoverer(kafka);
        // A recoverer that throws starts the tries again. An unlimited back-off would not do: it is chosen once
        // for each exception class, so it would go on after in_progress has become outcome_unknown.
        return new DefaultErrorHandler(
                (message, failure) -> {
                    if (Failures.mustComeAgain(failure)) {
                        throw new KafkaException("The reminder must come again", failure);
                    }
                    deadLetters.accept(message, failure);
                },
                new FixedBackOff(200, 2));
    }
}
