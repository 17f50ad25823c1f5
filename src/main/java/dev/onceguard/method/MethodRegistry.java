package dev.onceguard.method;

import static java.util.Objects.requireNonNull;

import dev.onceguard.Idempotent;
import dev.onceguard.run.WorkMethod;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.MethodClassKey;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the annotation on a method, on the interface method it implements, or inside a composed annotation. */
@RequiredArgsConstructor
public final class MethodRegistry {
    /** Asking an interface for a method that it lacks costs an exception, for each method of each bean. */
    private static final ClassValue<Boolean> HAS_ANNOTATED_METHOD = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return Stream.of(type.getMethods())
                    .anyMatch(method -> AnnotatedElementUtils.hasAnnotation(method, Idempotent.class));
        }
    };

    private final Map<MethodClassKey, Optional<GuardedMethod>> found = new ConcurrentHashMap<>();
    private final Environment environment;

    static boolean isAnnotated(Method method, Class<?> beanClass) {
        // Kotlin copies the annotations of a suspend function to a static helper, which no caller reaches.
        return (!method.isSynthetic() || method.isBridge())
                && annotation(AopUtils.getMostSpecificMethod(method, beanClass), beanClass) != null;
    }

    /** A method may implement an interface that only a subclass of its own class names, where Spring does not look. */
    private static @Nullable Idempotent annotation(Method specific, Class<?> beanClass) {
        return Stream.concat(
                        Stream.of(specific),
                        ClassUtils.getAllInterfacesForClassAsSet(beanClass).stream()
                                .filter(HAS_ANNOTATED_METHOD::get)
                                .map(type -> ClassUtils.getMethodIfAvailable(
                                        type, specific.getName(), specific.getParameterTypes()))
                                .filter(Objects::nonNull))
                .map(method -> AnnotatedElementUtils.findMergedAnnotation(method, Idempotent.class))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    /** The method that a call on such a bean, or on its proxy, really runs. */
    public static WorkMethod work(Method method, Class<?> beanClass) {
        Class<?> userClass = ClassUtils.getUserClass(beanClass);
        return new WorkMethod(AopUtils.getMostSpecificMethod(method, userClass), userClass);
    }

    public @Nullable GuardedMethod find(Method method, Class<?> beanClass) {
        return found.computeIfAbsent(new MethodClassKey(method, beanClass), key -> {
                    Method specific = AopUtils.getMostSpecificMethod(method, beanClass);
                    return Optional.ofNullable(annotation(specific, beanClass))
                            .map(annotation -> GuardedMethod.parse(
                                    work(method, beanClass), annotation, environment::resolveRequiredPlaceholders));
                })
                .orElse(null);
    }

    /** The annotated methods of a bean's class, parsed. */
    public List<GuardedMethod> of(Class<?> beanClass) {
        return annotatedIn(beanClass).stream()
                .map(method -> requireNonNull(find(method, beanClass)))
                // A generic method and its override are one method.
                .distinct()
                .toList();
    }

    public static List<Method> annotatedIn(Class<?> beanClass) {
        if (!AnnotationUtils.isCandidateClass(beanClass, Idempotent.class)) {
            return List.of();
        }
        return Stream.of(ReflectionUtils.getUniqueDeclaredMethods(beanClass, ReflectionUtils.USER_DECLARED_METHODS))
                .filter(method -> isAnnotated(method, beanClass))
                .toList();
    }
}
