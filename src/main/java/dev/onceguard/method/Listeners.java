package dev.onceguard.method;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.springframework.core.annotation.MergedAnnotations;

/** Knows the message listeners whose whole method must not be skipped for a duplicate. It needs none of their libraries. */
final class Listeners {
    private static final Set<String> ANNOTATIONS = Set.of(
            "KafkaListener",
            "KafkaHandler",
            "RabbitListener",
            "RabbitHandler",
            "JmsListener",
            "SqsListener",
            "PulsarListener");
    private static final Set<String> ACKNOWLEDGING =
            Set.of("Acknowledgment", "Acknowledgement", "AmqpAcknowledgment", "Channel", "Consumer");

    private Listeners() {}

    /** Says what goes wrong if it is guarded. */
    static Optional<String> hazardOf(Method method) {
        if (MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY).stream()
                .noneMatch(
                        annotation -> ANNOTATIONS.contains(annotation.getType().getSimpleName()))) {
            return Optional.empty();
        }
        List<Class<?>> parameters = List.of(method.getParameterTypes());
        if (parameters.stream().anyMatch(type -> ACKNOWLEDGING.contains(type.getSimpleName()))) {
            return Optional.of(
                    "can acknowledge by hand. A duplicate is skipped, and so never acknowledged, and a message"
                            + " that it rejects without throwing counts as done");
        }
        return parameters.stream().anyMatch(Iterable.class::isAssignableFrom)
                ? Optional.of(
                        "may take a batch. Messages that come again in another batch have another key, and run twice")
                : Optional.empty();
    }
}
