package example.listeners;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.springframework.amqp.core.MessageBuilder;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;

class RabbitTest extends ReminderContract {
    private RabbitProcess broker;

    @Import(ListenersApplication.class)
    static class Watched {
        @RabbitListener(queues = {"plain-dlt", "manual-dlt", "batch-dlt"})
        void deadLetter(byte[] text) {
            setAside.add(new String(text, UTF_8));
        }
    }

    @BeforeAll
    void startBroker(@TempDir Path folder) throws IOException {
        broker = new RabbitProcess(folder);
        start(
                Watched.class,
                "spring.profiles.active=rabbit",
                "spring.rabbitmq.addresses=127.0.0.1:" + broker.port,
                "spring.rabbitmq.listener.simple.prefetch=2",
                "logging.level.org.springframework.amqp=OFF",
                "logging.level.example=OFF");
    }

    @AfterAll
    void stop() {
        app.close();
        broker.close();
    }

    @Override
    void publish(String way, String id) {
        app.bean(RabbitTemplate.class)
                .send(
                        way,
                        MessageBuilder.withBody(id.getBytes(UTF_8))
                                .setMessageId(id)
                                .build());
    }

    @Override
    boolean isAllAcknowledged(String way) throws IOException {
        return broker.control("list_queues", "name", "messages").lines().anyMatch((way + "\t0")::equals);
    }

    @Override
    Runnable breakTheStore() {
        JdbcTemplate sql = app.bean(JdbcTemplate.class);
        sql.execute("ALTER TABLE onceguard_record RENAME TO away");
        return () -> sql.execute("ALTER TABLE away RENAME TO onceguard_record");
    }

    @ParameterizedTest
    @FieldSource("WAYS")
    void aDoubtIsSetAsideAndHoldsNothingUp(String way) {
        String id = newId();
        double before = refusals("outcome_unknown");
        failElsewhere(way, id, 1, new TimeoutException());
        drain(way);
        waitUntil(() -> setAside.contains(id));

        assertThat(setAside).containsOnlyOnce(id);
        assertThat(refusals("outcome_unknown") - before).isBetween(1.0, 3.0);
        assertThat(sent()).doesNotContain(id);
    }
}
