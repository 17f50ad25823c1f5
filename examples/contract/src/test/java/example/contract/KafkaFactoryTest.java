package example.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.autoconfigure.KafkaRefusalsAutoConfiguration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.transaction.KafkaTransactionManager;

/** The library reads two private fields of Spring Kafka's, which no linker sees. */
class KafkaFactoryTest {
    @Test
    void eachKindOfFactoryGetsItsErrorHandling() {
        var plain = factory();
        var transactional = factory();
        transactional
                .getContainerProperties()
                .setKafkaAwareTransactionManager(new KafkaTransactionManager<>(
                        new DefaultKafkaProducerFactory<>(Map.of("transactional.id", "contract-"))));

        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(KafkaRefusalsAutoConfiguration.class))
                .withBean("plain", Object.class, () -> plain)
                .withBean("transactional", Object.class, () -> transactional)
                .run(context -> assertThat(context).hasNotFailed());

        assertThat(plain.createContainer("a").getCommonErrorHandler()).isNotNull();
        assertThat(transactional.createContainer("a").getCommonErrorHandler()).isNull();
        assertThat(transactional
                        .createContainer("a")
                        .getAfterRollbackProcessor()
                        .getClass())
                .hasPackage("dev.onceguard.kafka");
    }

    private static ConcurrentKafkaListenerContainerFactory<Object, Object> factory() {
        var factory = new ConcurrentKafkaListenerContainerFactory<Object, Object>();
        factory.setConsumerFactory(new DefaultKafkaConsumerFactory<>(Map.of()));
        return factory;
    }
}
