package example.listeners;

import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.Channel;
import dev.onceguard.Idempotent;
import dev.onceguard.testing.App;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.support.Acknowledgment;

/** The guard in the wrong place, on the brokers' own annotations and types. */
@ExtendWith(OutputCaptureExtension.class)
class WarningTest {
    @EnableAutoConfiguration
    static class Mistaken {
        @Idempotent(value = "a", key = "#id")
        @KafkaListener(topics = "a")
        void withAcknowledgment(String id, Acknowledgment acknowledgment) {}

        @Idempotent(value = "b", key = "#id")
        @RabbitListener(queues = "b")
        void withChannel(String id, Channel channel) {}

        @Idempotent(value = "c", key = "#ids")
        @KafkaListener(topics = "c", batch = "true")
        void withBatch(List<String> ids) {}

        @Idempotent(value = "d", key = "#id")
        @RabbitListener(queues = "d")
        void harmless(String id) {}
    }

    @Test
    void startUpNamesEachListenerThatMustNotBeSkipped(CapturedOutput output) {
        App.start(
                        Mistaken.class,
                        "onceguard.store=memory",
                        "spring.kafka.listener.auto-startup=false",
                        "spring.rabbitmq.listener.simple.auto-startup=false")
                .close();

        assertThat(output.getAll())
                .containsPattern("withAcknowledgment.* can acknowledge by hand")
                .containsPattern("withChannel.* can acknowledge by hand")
                .containsPattern("withBatch.* may take a batch")
                .doesNotContain("harmless");
    }
}
