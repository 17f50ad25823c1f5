package dev.onceguard.kafka;

import static dev.onceguard.kafka.RefusedMessages.mustWait;
import static dev.onceguard.kafka.RefusedMessages.refusalIn;

import dev.onceguard.run.Causes;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.util.backoff.FixedBackOff;

/**
 * Spring Kafka's default error handler, except that a refused message comes again until its work is done.
 *
 * <p>It hands each failure to a handler of its kind, since one handler keeps a message's back-off while the exception's
 * class stays the same, and would count a refusal among the ten tries of another failure.
 */
final class RefusalErrorHandler extends DefaultErrorHandler {
    private final DefaultErrorHandler waiting =
            RefusedMessages.waiting(new DefaultErrorHandler(RefusedMessages.FOR_EVER));
    private final DefaultErrorHandler done =
            new DefaultErrorHandler((message, duplicate) -> {}, new FixedBackOff(0, 0));

    @Override
    public void handleRemaining(
            Exception thrown,
            List<ConsumerRecord<?, ?>> messages,
            Consumer<?, ?> consumer,
            MessageListenerContainer container) {
        if (refusalIn(thrown).isEmpty()) {
            super.handleRemaining(thrown, messages, consumer, container);
        } else {
            (mustWait(thrown) ? waiting : done).handleRemaining(thrown, messages, consumer, container);
        }
    }

    @Override
    public void handleBatch(
            Exception thrown,
            ConsumerRecords<?, ?> batch,
            Consumer<?, ?> consumer,
            MessageListenerContainer container,
            Runnable listener) {
        if (refusalIn(thrown).isEmpty()) {
            // Spring calls the listener again by itself, and would discard the batch whatever those calls throw.
            AtomicReference<RuntimeException> refused = new AtomicReference<>();
            super.handleBatch(thrown, batch, consumer, container, () -> callUntilRefused(listener, refused));
            RuntimeException later = refused.get();
            if (later != null) {
                handleBatch(later, batch, consumer, container, listener);
            }
            return;
        }
        List<ConsumerRecord<?, ?>> messages = new ArrayList<>();
        batch.forEach(messages::add);
        if (namesOneOf(messages, thrown)) {
            (mustWait(thrown) ? waiting : done).handleBatch(thrown, batch, consumer, container, listener);
        } else {
            // Even a duplicate says nothing of the batch's other messages.
            waiting.handleRemaining(thrown, messages, consumer, container);
        }
    }

    private static void callUntilRefused(Runnable listener, AtomicReference<RuntimeException> refused) {
        try {
            listener.run();
        } catch (RuntimeException e) {
            if (refusalIn(e).isEmpty()) {
                throw e;
            }
            refused.set(e);
        }
    }

    private static boolean namesOneOf(List<ConsumerRecord<?, ?>> messages, Exception thrown) {
        return Causes.of(thrown)
                .filter(BatchListenerFailedException.class::isInstance)
                .map(BatchListenerFailedException.class::cast)
                .limit(1)
                .anyMatch(failure -> {
                    ConsumerRecord<?, ?> named = failure.getRecord();
                    return named == null
                            ? failure.getIndex() >= 0 && failure.getIndex() < messages.size()
                            : messages.stream()
                                    .anyMatch(message -> message.topic().equals(named.topic())
                                            && message.partition() == named.partition()
                                            && message.offset() == named.offset());
                });
    }

    @Override
    public void clearThreadState() {
        super.clearThreadState();
        waiting.clearThreadState();
    }
}
