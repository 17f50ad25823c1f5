package example.listeners;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.Channel;
import dev.onceguard.Idempotent;
import dev.onceguard.testing.App;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.kafka.annotation.KafkaListener;

/** The guard on a listener itself. */
class StartupTest {
    @EnableAutoConfiguration
    static class Rejects {
        @Idempotent(value = "a", key = "#id")
        @RabbitListener(queues = "a")
        void on(String id, Channel channel) throws IOException {
            channel.basicReject(1, true);
        }
    }

    @EnableAutoConfiguration
    static class Manual {
        @Idempotent(value = "a", key = "#id")
        @RabbitListener(queues = "a", ackMode = "MANUAL")
        void on(String id) {}
    }

    @EnableAutoConfiguration
    static class Before {
        @Idempotent(value = "send_reminder", key = "#id")
        @KafkaListener(topics = "a")
        void on(String id) {}
    }

    @EnableAutoConfiguration
    @Import(Reminders.class)
    static class After {}

    private static App start(Class<?> source) {
        return App.start(
                source,
                "spring.application.name=reminders",
                "onceguard.store=jdbc",
                "spring.datasource.url=jdbc:h2:mem:moved;DB_CLOSE_DELAY=-1",
                "spring.kafka.listener.auto-startup=false",
                "spring.rabbitmq.listener.simple.auto-startup=false",
                "logging.level.org.springframework=OFF");
    }

    @ParameterizedTest
    @ValueSource(classes = {Rejects.class, Manual.class})
    void aListenerThatAcknowledgesByHandStopsStartUp(Class<?> listener) {
        assertThatThrownBy(() -> start(listener).close())
                .hasMessageContainingAll(listener.getSimpleName() + ".on", "acknowledges by hand");
    }

    @Test
    void movingTheAnnotationToAnotherBeanKeepsItsRecords() {
        try (App before = start(Before.class)) {
            before.bean(Before.class).on("1");
        }
        try (App after = start(After.class)) {
            after.bean(Reminders.class).send("1", "old");
            after.bean(Reminders.class).send("2", "new");

            assertThat(after.bean(Reminders.class).sent()).containsExactly("new");
        }
    }
}
