package dev.onceguard.method;

import dev.onceguard.method.ValueFlow.Plain;
import dev.onceguard.method.ValueFlow.Use;
import dev.onceguard.method.ValueFlow.Value;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.stream.Stream;
import org.springframework.asm.Opcodes;
import org.springframework.asm.Type;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedMethod;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;

/** Refuses the message listeners whose whole method must not be skipped for a duplicate. It needs none of their libraries. */
final class Listeners {
    private static final Set<String> ANNOTATIONS = Set.of(
            "org.springframework.kafka.annotation.KafkaListener",
            "org.springframework.kafka.annotation.KafkaHandler",
            "org.springframework.amqp.rabbit.annotation.RabbitListener",
            "org.springframework.amqp.rabbit.annotation.RabbitHandler",
            "org.springframework.jms.annotation.JmsListener",
            "org.springframework.pulsar.annotation.PulsarListener",
            "io.awspring.cloud.sqs.annotation.SqsListener",
            "io.awspring.cloud.sqs.annotation.SqsHandler");

    /** A method takes one of these only to acknowledge. */
    private static final Set<String> ACKNOWLEDGMENTS = Set.of(
            "org.springframework.kafka.support.Acknowledgment",
            "org.springframework.kafka.support.ShareAcknowledgment",
            "org.springframework.amqp.core.AmqpAcknowledgment",
            "org.springframework.pulsar.listener.Acknowledgement",
            "io.awspring.cloud.sqs.listener.acknowledgement.Acknowledgement",
            "io.awspring.cloud.sqs.listener.acknowledgement.BatchAcknowledgement");

    /** These have other uses too. */
    private static final Set<String> CONNECTIONS = Set.of(
            "org.apache.kafka.clients.consumer.Consumer",
            "com.rabbitmq.client.Channel",
            "org.apache.pulsar.client.api.Consumer");

    private static final String SETTLING =
            "(commit|seek|acknowledge|negativeAcknowledge|reconsumeLater|basic(Ack|Nack|Reject|Recover)).*";

    private static final Set<String> BATCHES = Set.of(
            Iterable.class.getName(),
            "org.apache.kafka.clients.consumer.ConsumerRecords",
            "org.apache.pulsar.client.api.Messages");

    private Listeners() {}

    static void check(GuardedMethod guarded) {
        Method method = guarded.method();
        List<MergedAnnotation<?>> listeners = new ArrayList<>();
        MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY).stream()
                .filter(annotation -> ANNOTATIONS.contains(annotation.getType().getName()))
                .forEach(listeners::add);
        String cure =
                ". Move the annotation to a method of another bean that handles one message, and call that from the"
                        + " listener. With the same business type and key, it keeps its records";
        // The container acknowledges for a listener that returns a future, though its mode is manual.
        guarded.require(
                !acknowledges(method)
                        && !(method.getReturnType() == void.class && says(listeners, "ackMode", "MANUAL.*")),
                "it acknowledges by hand, so a duplicate would never be acknowledged, and a message that it rejects would count as done"
                        + cure);
        guarded.require(
                listeners.isEmpty()
                        || says(listeners, "batch", "false")
                        || !(says(listeners, "batch", "true") || takesList(guarded)),
                "it takes a list of messages, and those that come again in another batch would run twice" + cure);
        guarded.require(
                !isAsync(guarded)
                        || listeners.stream()
                                .noneMatch(
                                        listener -> listener.getType().getName().contains(".kafka.")),
                "Spring Kafka acknowledges a message whose future, Mono or suspend function fails, so a refused one would be lost"
                        + cure + ". Have the listener wait for its result");
    }

    private static boolean isAsync(GuardedMethod guarded) {
        return guarded.work().isReactive()
                || CompletionStage.class.isAssignableFrom(guarded.method().getReturnType());
    }

    private static boolean says(List<MergedAnnotation<?>> listeners, String attribute, String pattern) {
        return listeners.stream()
                .flatMap(listener -> listener.getValue(attribute).stream())
                .anyMatch(value -> value.toString().matches("(?i)" + pattern));
    }

    private static boolean acknowledges(Method method) {
        List<Value> arguments = new ArrayList<>(List.of(Plain.UNKNOWN));
        for (Class<?> type : method.getParameterTypes()) {
            if (ACKNOWLEDGMENTS.contains(type.getName())) {
                return true;
            }
            arguments.addAll(Collections.nCopies(
                    Type.getType(type).getSize(),
                    CONNECTIONS.contains(type.getName()) ? Plain.FOLLOWED : Plain.UNKNOWN));
        }
        return arguments.contains(Plain.FOLLOWED)
                && ValueFlow.of(method).uses(arguments).stream().anyMatch(Listeners::maySettle);
    }

    /** Code that is handed the connection may do anything with it, except for a compiler's check for null. */
    private static boolean maySettle(Use use) {
        int last = use.operands().lastIndexOf(Plain.FOLLOWED);
        boolean isReceiver = last == 0 && use.opcode() != Opcodes.INVOKESTATIC && use.opcode() != Opcodes.PUTSTATIC;
        return last >= 0
                && (isReceiver ? use.name().matches(SETTLING) : !use.name().matches("checkNotNull.*"));
    }

    private static boolean takesList(GuardedMethod guarded) {
        return Stream.of(new AnnotatedMethod(guarded.method()).getMethodParameters())
                .filter(parameter -> !isHeader(parameter))
                .map(parameter -> ResolvableType.forMethodParameter(
                        guarded.method(), parameter.getParameterIndex(), guarded.beanClass()))
                .map(type -> type.toClass().getName().equals("org.springframework.messaging.Message")
                        ? type.getGeneric().toClass()
                        : type.toClass())
                .anyMatch(type -> Collection.class.isAssignableFrom(type)
                        || (type.isArray() && !type.getComponentType().isPrimitive())
                        || BATCHES.contains(type.getName()));
    }

    private static boolean isHeader(MethodParameter parameter) {
        return MergedAnnotations.from(parameter.getParameterAnnotations())
                .isPresent("org.springframework.messaging.handler.annotation.Header");
    }
}
