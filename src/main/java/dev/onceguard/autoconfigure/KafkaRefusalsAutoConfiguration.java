package dev.onceguard.autoconfigure;

import dev.onceguard.kafka.ListenerContainers;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;

/** Keeps Spring Kafka's default error handling from acknowledging a message that the guard has refused. */
@AutoConfiguration
@ConditionalOnClass(name = "org.springframework.kafka.config.AbstractKafkaListenerContainerFactory")
@ConditionalOnProperty(name = "onceguard.enabled", matchIfMissing = true)
public class KafkaRefusalsAutoConfiguration {
    @Bean
    static ListenerContainers onceguardKafkaListenerContainers() {
        return new ListenerContainers();
    }
}
