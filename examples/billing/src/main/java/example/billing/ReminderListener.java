package example.billing;

import dev.onceguard.IdempotencyException;
import dev.onceguard.Idempotent;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.messaging.handler.annotation.Payload;
import org.springframework.stereotype.Component;
import org.springframework.util.backoff.FixedBackOff;

/** Once for each Kafka event, however often it is delivered. */
@Component
class ReminderListener {
    private final Mailer mailer;

    ReminderListener(Mailer mailer) {
        this.mailer = mailer;
    }

    /** The key is the producer's id for the event: an event that is published twice has two offsets. */
    @Idempotent(value = "send_reminder", key = "#eventId")
    @KafkaListener(topics = "reminders")
    void remind(@Header("event-id") String eventId, @Payload String text) {
        mailer.send(text);
    }

    @Configuration(proxyBeanMethods = false)
    static class Errors {
        /**
         * Spring Kafka's default handler acknowledges a message after ten tries, which loses it if the try that is in
         * progress elsewhere then fails. This one never gives up on a retryable refusal. Anything else, such as {@code
         * outcome_unknown}, goes to the topic {@code reminders-dlt} after three tries.
         */
        @Bean
        DefaultErrorHandler errorHandler(KafkaTemplate<?, ?> kafka) {
            DeadLetterPublishingRecoverer deadLetters = new DeadLetterPublishingRecoverer(kafka);
            // A recoverer that throws starts the tries again. An unlimited back-off would not do: it is chosen once
            // for each exception class, so it would go on after in_progress has become outcome_unknown.
            return new DefaultErrorHandler(
                    (message, failure) -> {
                        if (NestedExceptionUtils.getMostSpecificCause(failure) instanceof IdempotencyException refusal
                                && refusal.retryable()) {
                            throw refusal;
                        }
                        deadLetters.accept(message, failure);
                    },
                    new FixedBackOff(500, 2));
        }
    }
}
