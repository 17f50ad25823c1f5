package dev.onceguard.http.routes;

import dev.onceguard.method.GuardedMethod;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.beans.factory.Aware;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds what a proxy would break in a controller. A private or final method runs on the proxy itself, whose fields are all
 * null. A framework finds the methods to call by an annotation or an interface, so any of those counts unless it is known
 * to be harmless.
 */
final class ProxyObstacles {
    /** How the names of annotations start that have no method called on a proxy. */
    private static final List<String> HARMLESS = List.of(
            // These only describe a method.
            "java.",
            "kotlin.",
            "javax.annotation.",
            "org.jspecify.",
            "org.springframework.lang.",
            "io.swagger.",
            "com.fasterxml.jackson.",
            "jakarta.validation.",
            // Injection and the life cycle use the bean itself.
            "jakarta.annotation.",
            "jakarta.inject.",
            "jakarta.persistence.",
            "org.springframework.beans.factory.annotation.",
            // Advice waits for a call, and makes none.
            "io.micrometer.",
            "io.opentelemetry.",
            "io.github.resilience4j.",
            "jakarta.transaction.",
            "org.springframework.resilience.annotation.",
            "org.springframework.retry.annotation.",
            "org.springframework.transaction.annotation.",
            "org.springframework.cache.annotation.",
            "org.springframework.security.access.",
            "org.springframework.scheduling.annotation.Async");

    private ProxyObstacles() {}

    static Optional<Method> firstIn(Class<?> controller) {
        return Stream.of(ReflectionUtils.getUniqueDeclaredMethods(controller, ReflectionUtils.USER_DECLARED_METHODS))
                .filter(method -> !GuardedMethod.canBeIntercepted(method) && !Modifier.isStatic(method.getModifiers()))
                .filter(method -> isMarked(method) || implementsCallback(method, controller))
                .findFirst();
    }

    private static boolean isMarked(Method method) {
        return MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY).stream()
                .filter(mark -> !mark.isMetaPresent())
                .anyMatch(mark -> HARMLESS.stream().noneMatch(mark.getType().getName()::startsWith));
    }

    private static boolean implementsCallback(Method method, Class<?> controller) {
        return ClassUtils.getAllInterfacesForClassAsSet(controller).stream()
                .flatMap(type -> Stream.of(type.getMethods()))
                .filter(declared -> !isLifeCycle(declared.getDeclaringClass()))
                .anyMatch(declared -> declared.getName().equals(method.getName())
                        && declared.getParameterCount() == method.getParameterCount()
                        && Modifier.isPublic(method.getModifiers()));
    }

    private static boolean isLifeCycle(Class<?> type) {
        return Aware.class.isAssignableFrom(type) || type == InitializingBean.class || type == DisposableBean.class;
    }
}
