package dev.onceguard.kafka;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.run.Causes;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import lombok.extern.apachecommons.CommonsLog;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.kafka.listener.FailedRecordProcessor;
import org.springframework.util.backoff.BackOff;
import org.springframework.util.backoff.FixedBackOff;

/** Says which messages must wait after a refusal, and how. */
@CommonsLog
final class RefusedMessages {
    /** The consumer polls between two tries, so it stays in its group however long a message waits. */
    static final BackOff FOR_EVER = new FixedBackOff(1000, FixedBackOff.UNLIMITED_ATTEMPTS);

    private static final int TRIES_BETWEEN_LOGS = 60;

    private RefusedMessages() {}

    static Optional<IdempotencyException> refusalIn(Exception thrown) {
        return Causes.of(thrown)
                .filter(IdempotencyException.class::isInstance)
                .map(IdempotencyException.class::cast)
                .findFirst();
    }

    /** Every refusal leaves the work undone or in doubt, except for the duplicate of work that stands. */
    static boolean mustWait(Exception thrown) {
        return refusalIn(thrown).filter(refusal -> !isDone(refusal)).isPresent();
    }

    private static boolean isDone(IdempotencyException refusal) {
        return refusal.code() == RefusalCode.DUPLICATE && !refusal.cancelled();
    }

    /** Has a processor whose back-off is {@link #FOR_EVER} give up on no exception, and say what is waiting. */
    static <P extends FailedRecordProcessor> P waiting(P processor) {
        processor.setClassifications(Map.of(), true);
        processor.setRetryListeners((message, thrown, tries) -> {
            if (tries % TRIES_BETWEEN_LOGS == 1) {
                Stream.ofNullable(thrown)
                        .flatMap(failure -> refusalIn(failure).stream())
                        .forEach(refusal -> report(message, refusal));
            }
        });
        return processor;
    }

    private static void report(ConsumerRecord<?, ?> message, IdempotencyException refusal) {
        String waits = "The Kafka message " + message.topic() + "-" + message.partition() + "@" + message.offset()
                + " is not acknowledged after " + refusal.code().code() + ", and holds up its partition. ";
        if (refusal.retryable()) {
            log.warn(waits + "It is tried every second.");
        } else if (refusal.code() == RefusalCode.OUTCOME_UNKNOWN) {
            log.error(waits + "It needs a person: settle its run at /actuator/onceguard, and it goes on by itself."
                    + " If its record expires first, after onceguard.unfinished-retention, it runs again.");
        } else if (isDone(refusal)) {
            log.error(
                    waits + "It needs a person: the listener does not say which message of its batch was the duplicate."
                            + " Have it throw new BatchListenerFailedException(\"Not handled\", e, message).");
        } else {
            log.error(waits + refusal.getMessage()
                    + " It needs a person: catch this IdempotencyException in the listener, declare a CommonErrorHandler"
                    + " bean that sets such messages aside, or move the group's offset past it.");
        }
    }
}
