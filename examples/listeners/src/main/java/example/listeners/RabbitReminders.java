package example.listeners;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.rabbitmq.client.Channel;
import dev.onceguard.IdempotencyException;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.amqp.AmqpRejectAndDontRequeueException;
import org.springframework.amqp.core.Declarable;
import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.QueueBuilder;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.config.SimpleRabbitListenerContainerFactory;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;

/** Three ways to listen to RabbitMQ, and the queues that take what is set aside. */
@Configuration(proxyBeanMethods = false)
@Profile("rabbit")
class RabbitReminders {
    private static final Logger log = LoggerFactory.getLogger(RabbitReminders.class);

    /** RabbitMQ delivers a requeued message again at once, so the listener has to wait. */
    private static final long PAUSE_MILLIS = 200;

    private final Reminders reminders;

    RabbitReminders(Reminders reminders) {
        this.reminders = reminders;
    }

    /** The container acknowledges on a return, and requeues on any exception but the one that says not to. */
    @RabbitListener(queues = "plain")
    void remind(Message message) throws InterruptedException {
        try {
            send(message);
        } catch (RuntimeException e) {
            throw waitsToRequeue(e) ? e : new AmqpRejectAndDontRequeueException(e);
        }
    }

    @RabbitListener(queues = "manual", ackMode = "MANUAL")
    void remindAndAcknowledge(Message message, Channel channel) throws IOException, InterruptedException {
        long tag = message.getMessageProperties().getDeliveryTag();
        try {
            send(message);
            channel.basicAck(tag, false);
        } catch (RuntimeException e) {
            log.warn("A reminder was not sent", e);
            channel.basicReject(tag, waitsToRequeue(e));
        }
    }

    /** Each message is settled by itself, so one that is set aside takes no other with it. */
    @RabbitListener(queues = "batch", ackMode = "MANUAL", containerFactory = "batches")
    void remindAll(List<Message> batch, Channel channel) throws IOException, InterruptedException {
        for (Message message : batch) {
            remindAndAcknowledge(message, channel);
        }
    }

    private void send(Message message) {
        String eventId = requireNonNull(message.getMessageProperties().getMessageId(), "The message has no id");
        reminders.send(eventId, new String(message.getBody(), UTF_8));
    }

    /**
     * After {@code in_progress} or {@code store_unavailable} the message must come again, since the try that is under way
     * elsewhere may still fail. Anything else, such as {@code outcome_unknown}, is set aside for a person.
     */
    private static boolean waitsToRequeue(RuntimeException failure) throws InterruptedException {
        boolean requeue = failure instanceof IdempotencyException refusal && refusal.retryable();
        if (requeue) {
            Thread.sleep(PAUSE_MILLIS);
        }
        return requeue;
    }

    /** RabbitMQ drops a rejected message, unless its queue says where it goes. */
    @Bean
    static Declarables queues() {
        return new Declarables(Stream.of("plain", "manual", "batch")
                .flatMap(name -> Stream.<Declarable>of(
                        QueueBuilder.durable(name)
                                .deadLetterExchange("")
                                .deadLetterRoutingKey(name + "-dlt")
                                .build(),
                        QueueBuilder.durable(name + "-dlt").build()))
                .toList());
    }

    @Bean
    static SimpleRabbitListenerContainerFactory batches(ConnectionFactory connections) {
        SimpleRabbitListenerContainerFactory factory = new SimpleRabbitListenerContainerFactory();
        factory.setConnectionFactory(connections);
        factory.setConsumerBatchEnabled(true);
        factory.setBatchSize(3);
        factory.setReceiveTimeout(100L);
        return factory;
    }
}
