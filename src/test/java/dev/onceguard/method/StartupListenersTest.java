package dev.onceguard.method;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Idempotent;
import dev.onceguard.autoconfigure.OnceguardAutoConfiguration;
import java.util.List;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.messaging.Message;
import org.springframework.messaging.handler.annotation.Header;
import reactor.core.publisher.Mono;
import tools.jackson.databind.JsonNode;

class StartupListenersTest {
    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(OnceguardAutoConfiguration.class))
            .withPropertyValues("onceguard.store=memory");

    @ParameterizedTest
    @CsvSource({
        "Acknowledges, acknowledges by hand",
        "AcknowledgesForAListener, acknowledges by hand",
        "Commits, acknowledges by hand",
        "HandsItsConsumerOn, acknowledges by hand",
        "ReturnsAMono, a refused one would be lost",
        "TakesAList, takes a list",
        "TakesAnArray, takes a list",
        "TakesRecords, takes a list",
        "TakesAMessageOfMany, takes a list"
    })
    void aListenerThatMustNotBeSkippedStopsStartUp(String name, String problem) throws ClassNotFoundException {
        runner.withBean(Class.forName(getClass().getName() + "$" + name)).run(context -> assertThat(context)
                .getFailure()
                .hasMessageContainingAll(name + ".on", problem, "a method of another bean that handles one message"));
    }

    @Test
    void listenersForOneMessageStart() {
        runner.withBean(Sound.class).run(context -> assertThat(context).hasNotFailed());
    }

    static class Acknowledges {
        @Idempotent(value = "a", key = "#id")
        @KafkaListener(topics = "a")
        void on(String id, Acknowledgment acknowledgment) {}
    }

    static class AcknowledgesForAListener {
        @Idempotent(value = "a", key = "#id")
        void on(String id, Acknowledgment acknowledgment) {}
    }

    static class Commits {
        @Idempotent(value = "a", key = "#id")
        @KafkaListener(topics = "a")
        void on(long id, Consumer<?, ?> consumer) {
            consumer.commitSync();
        }
    }

    static class HandsItsConsumerOn {
        @Idempotent(value = "a", key = "#id")
        @KafkaListener(topics = "a")
        void on(String id, Consumer<?, ?> consumer) {
            finish(consumer);
        }

        static void finish(Consumer<?, ?> consumer) {
            consumer.commitSync();
        }
    }

    static class ReturnsAMono {
        @Idempotent(value = "a", key = "#id")
        @KafkaListener(topics = "a")
        Mono<Void> on(String id) {
            return Mono.empty();
        }
    }

    static class TakesAList {
        @Idempotent(value = "a", key = "#ids")
        @KafkaListener(topics = "a")
        void on(List<String> ids) {}
    }

    static class TakesAnArray {
        @Idempotent(value = "a", key = "#ids[0]")
        @KafkaListener(topics = "a")
        void on(String[] ids) {}
    }

    static class TakesRecords {
        @Idempotent(value = "a", key = "#all.count()")
        @KafkaListener(topics = "a")
        void on(ConsumerRecords<String, String> all) {}
    }

    static class TakesAMessageOfMany {
        @Idempotent(value = "a", key = "#all.payload")
        @KafkaListener(topics = "a")
        void on(Message<List<String>> all) {}
    }

    record Channel(String id) {}

    static class Sound {
        String group;

        @Idempotent(value = "a", key = "#message.key()")
        @KafkaListener(topics = "a")
        void readsItsConsumer(ConsumerRecord<String, List<String>> message, Consumer<?, ?> consumer) {
            group = consumer.groupMetadata().groupId();
        }

        @Idempotent(value = "b", key = "#id")
        @KafkaListener(topics = "b")
        void bytes(byte[] body, @Header("id") String id, @Header("tags") List<String> tags) {}

        @Idempotent(value = "c", key = "#id")
        @KafkaListener(topics = "c")
        void json(JsonNode body, @Header("id") String id) {}

        @Idempotent(value = "d", key = "#channel.id")
        @KafkaListener(topics = "d")
        void ownType(Channel channel) {}

        @Idempotent(value = "e", key = "#id")
        @KafkaListener(topics = "e", batch = "false")
        void oneMessageThatIsAList(List<String> lines, @Header("id") String id) {}

        @Idempotent(value = "f", key = "#ids")
        void noListener(List<String> ids) {}
    }
}
