package dev.onceguard.kafka;

import dev.onceguard.store.PrivateField;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.kafka.config.AbstractKafkaListenerContainerFactory;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.ContainerProperties;

/**
 * Gives each listener container that is a bean, and each factory of containers, the error handling that it has not been given.
 * A factory's customizer comes later, and so still has the last word.
 */
public final class ListenerContainers implements BeanPostProcessor {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof AbstractKafkaListenerContainerFactory<?, ?, ?> factory
                && lacks(factory, PrivateField.KAFKA_ERROR_HANDLER)) {
            if (!isTransactional(factory.getContainerProperties())) {
                factory.setCommonErrorHandler(new RefusalErrorHandler());
            } else if (lacks(factory, PrivateField.KAFKA_ROLLBACK_PROCESSOR)) {
                // An error handler would commit the transaction of a message that it gives up on.
                factory.setAfterRollbackProcessor(new RefusalRollbackProcessor<>());
            }
        } else if (bean instanceof AbstractMessageListenerContainer<?, ?> container
                && container.getCommonErrorHandler() == null
                && !isTransactional(container.getContainerProperties())) {
            container.setCommonErrorHandler(new RefusalErrorHandler());
        }
        return bean;
    }

    private static boolean lacks(AbstractKafkaListenerContainerFactory<?, ?, ?> factory, PrivateField setting) {
        return setting.read(AbstractKafkaListenerContainerFactory.class, factory) == null;
    }

    @SuppressWarnings("removal") // A container still honours it.
    private static boolean isTransactional(ContainerProperties container) {
        return container.getKafkaAwareTransactionManager() != null || container.getTransactionManager() != null;
    }
}
