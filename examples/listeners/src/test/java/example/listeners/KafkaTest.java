package example.listeners;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.DoubtResolver;
import dev.onceguard.DoubtResolver.Resolution;
import dev.onceguard.testing.RedisProcess;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.test.EmbeddedKafkaBroker;
import org.springframework.kafka.test.EmbeddedKafkaKraftBroker;
import org.springframework.kafka.test.utils.KafkaTestUtils;
import org.springframework.kafka.transaction.KafkaTransactionManager;
import org.springframework.util.Assert;
import org.springframework.util.backoff.FixedBackOff;

/** Against Kafka's own broker, which runs in this JVM, and with the records in Redis. */
@ExtendWith(OutputCaptureExtension.class)
class KafkaTest extends ReminderContract {
    private static final Set<String> settled = ConcurrentHashMap.newKeySet();
    private static final Queue<String> tried = new ConcurrentLinkedQueue<>();
    private static final Queue<TopicPartition> lost = new ConcurrentLinkedQueue<>();

    private final EmbeddedKafkaBroker broker = new EmbeddedKafkaKraftBroker(
                    1, 1, "plain", "manual", "batch", "whole", "failing", "keyless", "transacted", "handled", "bean")
            .brokerProperties(Map.of(
                    "transaction.state.log.replication.factor", "1",
                    "transaction.state.log.min.isr", "1",
                    "transaction.state.log.num.partitions", "1"));
    private final RedisProcess redis =
            new RedisProcess(Path.of("redis-server"), List.of(), "appendonly yes", "appendfsync always");
    private final Map<String, Long> lastOffsets = new ConcurrentHashMap<>();

    @Import(ListenersApplication.class)
    static class Watched {
        @Autowired
        Reminders reminders;

        /** It does not say where it stopped, and its first call for an id fails by itself. */
        @KafkaListener(topics = "whole", batch = "true")
        void whole(List<String> ids) {
            List<String> fresh = ids.stream().filter(id -> !tried.contains(id)).toList();
            tried.addAll(fresh);
            Assert.state(fresh.isEmpty(), "Not yet");
            ids.forEach(id -> reminders.send(id, id));
        }

        @KafkaListener(topics = "failing")
        void failing(String id) {
            tried.add(id);
            throw new IllegalStateException();
        }

        @KafkaListener(id = "keyless", idIsGroup = false, topics = "keyless")
        @KafkaListener(topics = "handled", containerFactory = "handled")
        void keyless(String id) {
            reminders.send("", id);
        }

        @KafkaListener(topics = "transacted", containerFactory = "transacted")
        void transacted(String id) {
            reminders.send(id, id);
        }

        @Bean
        static ConcurrentKafkaListenerContainerFactory<Object, Object> handled(
                ConsumerFactory<Object, Object> consumers) {
            var factory = new ConcurrentKafkaListenerContainerFactory<Object, Object>();
            factory.setConsumerFactory(consumers);
            factory.setCommonErrorHandler(new DefaultErrorHandler(
                    (message, failure) -> setAside.add((String) message.value()), new FixedBackOff(0, 0)));
            return factory;
        }

        @Bean
        static ConcurrentKafkaListenerContainerFactory<Object, Object> transacted(
                ConsumerFactory<Object, Object> consumers, ProducerFactory<Object, Object> producers) {
            var factory = new ConcurrentKafkaListenerContainerFactory<Object, Object>();
            factory.setConsumerFactory(consumers);
            factory.getContainerProperties()
                    .setKafkaAwareTransactionManager(new KafkaTransactionManager<>(
                            producers.copyWithConfigurationOverride(Map.of("transactional.id", "reminders-"))));
            return factory;
        }

        @Bean
        static KafkaMessageListenerContainer<String, String> container(
                ConsumerFactory<Object, Object> consumers, Reminders reminders) {
            ContainerProperties properties = new ContainerProperties("bean");
            properties.setMessageListener(
                    (MessageListener<String, String>) message -> reminders.send(message.value(), message.value()));
            return new KafkaMessageListenerContainer<>(consumers, properties);
        }

        @Bean
        static DoubtResolver person() {
            return doubt -> settled.contains(doubt.key()) ? Resolution.DONE : Resolution.UNKNOWN;
        }

        @Bean
        static ConsumerAwareRebalanceListener losses() {
            return new ConsumerAwareRebalanceListener() {
                @Override
                public void onPartitionsLost(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
                    lost.addAll(partitions);
                }
            };
        }
    }

    @BeforeAll
    void startBroker() {
        broker.afterPropertiesSet();
        start(
                Watched.class,
                "spring.profiles.active=kafka",
                "onceguard.store=redis",
                redis.property(),
                "onceguard.store-timeout=1s",
                "spring.kafka.bootstrap-servers=" + broker.getBrokersAsString(),
                "spring.kafka.listener.poll-timeout=200ms",
                "spring.kafka.consumer.fetch-max-wait=50ms",
                // Shorter than some messages wait.
                "spring.kafka.consumer.properties.max.poll.interval.ms=8000",
                "logging.level.org.springframework.kafka=OFF");
    }

    @AfterAll
    void stop() {
        app.close();
        broker.destroy();
        redis.close();
    }

    @AfterEach
    void noConsumerHasLeftItsGroup() {
        assertThat(lost).isEmpty();
    }

    @Override
    @SuppressWarnings("unchecked")
    void publish(String way, String id) {
        ProducerRecord<String, String> message = new ProducerRecord<>(way, id);
        message.headers().add("event-id", id.getBytes(UTF_8));
        KafkaTemplate<String, String> kafka = app.bean(KafkaTemplate.class);
        lastOffsets.put(way, kafka.send(message).join().getRecordMetadata().offset());
    }

    @Override
    boolean isAllAcknowledged(String way) throws Exception {
        OffsetAndMetadata next = KafkaTestUtils.getCurrentOffset(broker.getBrokersAsString(), "reminders", way, 0);
        return next != null && next.offset() > lastOffsets.get(way);
    }

    @Override
    Runnable breakTheStore() {
        redis.kill();
        return redis::start;
    }

    @ParameterizedTest
    @FieldSource("WAYS")
    void aDoubtWaitsUntilAPersonSaysThatItIsDone(String way, CapturedOutput log) throws Exception {
        String id = newId();
        double before = refusals("outcome_unknown");
        failElsewhere(way, id, 1, new TimeoutException());
        waitUntil(() -> refusals("outcome_unknown") >= before + 2);
        assertThat(isAllAcknowledged(way)).isFalse();

        settled.add(id);
        drain(way);

        assertThat(sent()).doesNotContain(id);
        assertThat(log)
                .contains(way + "-0@" + (lastOffsets.get(way) - 1) + " is not acknowledged after")
                .doesNotContain(id);
    }

    @ParameterizedTest
    @ValueSource(strings = {"whole", "transacted", "bean"})
    void aMessageAlsoWaitsInABatchThatNamesNoneInATransactionAndInAContainerBean(String way) {
        String id = newId();
        failElsewhere(way, id, 11, new IllegalStateException());
        drain(way);

        assertThat(sent()).containsOnlyOnce(id);
    }

    @Test
    void aMessageWaitsWhileRedisIsDownForLongerThanSpringWouldTry() throws Exception {
        assertSentOnceAfterAnOutage("plain", 11);
    }

    @Test
    void anotherFailureIsGivenUpAsSpringDoes() {
        String id = newId();
        publish("failing", id);
        waitUntil(() -> isAllAcknowledged("failing"));

        assertThat(tried).filteredOn(id::equals).hasSize(10);
    }

    @Test
    void aRefusalThatCannotPassAsksForAPersonAndLetsTheContainerStop(CapturedOutput log) throws Exception {
        publishUntilRefused("keyless", newId(), "key_missing", 2);
        CountDownLatch stopped = new CountDownLatch(1);
        app.bean(KafkaListenerEndpointRegistry.class)
                .getListenerContainer("keyless")
                .stop(stopped::countDown);

        assertThat(stopped.await(8, TimeUnit.SECONDS)).isTrue();
        assertThat(isAllAcknowledged("keyless")).isFalse();
        assertThat(log).containsPattern("ERROR.*keyless-0@0 is not acknowledged after key_missing.*It needs a person");
    }

    @Test
    void anApplicationsOwnErrorHandlerStays() {
        String id = newId();
        publish("handled", id);

        waitUntil(() -> setAside.contains(id) && isAllAcknowledged("handled"));
    }
}
