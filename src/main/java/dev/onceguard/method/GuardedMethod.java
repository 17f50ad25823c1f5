package dev.onceguard.method;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.Idempotent;
import dev.onceguard.core.BusinessTypes;
import dev.onceguard.core.Durations;
import dev.onceguard.core.Policy;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** An annotated method, with its attributes parsed and checked against each other. */
public record GuardedMethod(Method method, Class<?> beanClass, Idempotent annotation, Policy policy) {

    static GuardedMethod parse(
            Method method, Class<?> beanClass, Idempotent annotation, UnaryOperator<String> placeholders) {
        try {
            int modifiers = method.getModifiers();
            Assert.isTrue(
                    !Modifier.isPrivate(modifiers) && !Modifier.isStatic(modifiers) && !Modifier.isFinal(modifiers),
                    "a proxy cannot intercept a private, static or final method. Remove that modifier");
            Assert.isTrue(
                    !Modifier.isFinal(beanClass.getModifiers()),
                    "a proxy cannot extend a final class. Remove that modifier");
            Policy policy = new Policy(
                    BusinessTypes.checked(annotation.value()),
                    annotation.onDuplicate(),
                    annotation.onCrash(),
                    List.of(annotation.noRetryFor()),
                    requireNonNullElse(duration("waitFor", placeholders.apply(annotation.waitFor())), Duration.ZERO),
                    duration("retention", placeholders.apply(annotation.retention())));
            return new GuardedMethod(method, beanClass, annotation, policy);
        } catch (IllegalArgumentException e) {
            throw misplaced(method, e.getMessage());
        }
    }

    private static @Nullable Duration duration(String name, String text) {
        if (text.isEmpty()) {
            return null;
        }
        Duration duration;
        try {
            duration = DurationStyle.detectAndParse(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(name + " is no duration. Write one such as \"5s\"", e);
        }
        return Durations.checked(name, duration);
    }

    /** The code in {@code message = "{code}"}, if it has that form. */
    @Nullable
    String messageCode() {
        String message = annotation.message();
        return message.startsWith("{") && message.endsWith("}") ? message.substring(1, message.length() - 1) : null;
    }

    /** Throws an error that names this method, unless the condition holds. */
    public void require(boolean condition, String problemAndCure) {
        if (!condition) {
            throw misplaced(method, problemAndCure);
        }
    }

    public static IllegalStateException misplaced(Method method, @Nullable String problemAndCure) {
        return new IllegalStateException("@Idempotent on " + ClassUtils.getQualifiedMethodName(method)
                + " cannot take effect: " + problemAndCure + ".");
    }
}
