package dev.onceguard.kafka;

import java.util.List;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.ContainerProperties.EOSMode;
import org.springframework.kafka.listener.DefaultAfterRollbackProcessor;
import org.springframework.kafka.listener.MessageListenerContainer;

/** As {@link RefusalErrorHandler}, for a container that has Kafka transactions. */
final class RefusalRollbackProcessor<K, V> extends DefaultAfterRollbackProcessor<K, V> {
    private final DefaultAfterRollbackProcessor<K, V> waiting =
            RefusedMessages.waiting(new DefaultAfterRollbackProcessor<>(RefusedMessages.FOR_EVER));

    @Override
    public void process(
            List<ConsumerRecord<K, V>> messages,
            Consumer<K, V> consumer,
            @Nullable MessageListenerContainer container,
            Exception thrown,
            boolean recoverable,
            EOSMode mode) {
        if (RefusedMessages.mustWait(thrown)) {
            // As recoverable even for a batch: only then is it logged, and this processor never gives up.
            waiting.process(messages, consumer, container, thrown, true, mode);
        } else {
            super.process(messages, consumer, container, thrown, recoverable, mode);
        }
    }

    @Override
    public void clearThreadState() {
        super.clearThreadState();
        waiting.clearThreadState();
    }
}
