package dev.onceguard.autoconfigure;

import dev.onceguard.record.Sender;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;

/** The part of a sender that keeps two applications on one store apart. */
final class ApplicationSender {
    private ApplicationSender() {}

    /** Whoever sets the key prefix, even to its default, has said who shares records. */
    static Sender of(ApplicationContext context) {
        Binder properties = Binder.get(context.getEnvironment());
        if (properties.bind("onceguard.key-prefix", String.class).isBound()) {
            return Sender.NONE;
        }
        String name = properties.bind("spring.application.name", String.class).orElse("");
        return Sender.NONE.with(
                Sender.Part.APPLICATION, name == null || name.isBlank() ? mainClass(context) : List.of(name));
    }

    /** The class with {@code @SpringBootApplication}, which is the same under any launcher, in a WAR and in a test. */
    private static List<String> mainClass(ApplicationContext context) {
        return Stream.of(context.getBeanDefinitionNames())
                .filter(bean -> context.findAnnotationOnBean(bean, EnableAutoConfiguration.class, false) != null)
                .map(bean -> context.getType(bean, false))
                .filter(Objects::nonNull)
                .map(type -> ClassUtils.getUserClass(type).getName())
                .limit(1)
                .toList();
    }
}
