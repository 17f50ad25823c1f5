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
 * null. Only a method that Spring is known to call counts, since a controller without a proxy cannot be guarded.
 */
final class ProxyObstacles {
    /** The annotations by which Spring finds methods to call. Those of message listeners carry the last. */
    private static final List<String> CALLED_BY_SPRING = List.of(
            "org.springframework.web.bind.annotation.RequestMapping",
            "org.springframework.web.bind.annotation.InitBinder",
            "org.springframework.web.bind.annotation.ModelAttribute",
            "org.springframework.web.bind.annotation.ExceptionHandler",
            "org.springframework.web.service.annotation.HttpExchange",
            "org.springframework.context.event.EventListener",
            "org.springframework.scheduling.annotation.Scheduled",
            "org.springframework.messaging.handler.annotation.MessageMapping");

    private ProxyObstacles() {}

    static Optional<Method> firstIn(Class<?> controller) {
        return Stream.of(ReflectionUtils.getUniqueDeclaredMethods(controller, ReflectionUtils.USER_DECLARED_METHODS))
                .filter(method -> !GuardedMethod.canBeIntercepted(method) && !Modifier.isStatic(method.getModifiers()))
                .filter(method -> isMarked(method) || implementsCallback(method, controller))
                .findFirst();
    }

    private static boolean isMarked(Method method) {
        return CALLED_BY_SPRING.stream()
                .anyMatch(MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY)::isPresent);
    }

    private static boolean implementsCallback(Method method, Class<?> controller) {
        return ClassUtils.getAllInterfacesForClassAsSet(controller).stream()
                .flatMap(type -> Stream.of(type.getMethods()))
                .filter(declared -> isCallback(declared.getDeclaringClass()))
                .anyMatch(declared -> declared.getName().equals(method.getName())
                        && declared.getParameterCount() == method.getParameterCount()
                        && Modifier.isPublic(method.getModifiers()));
    }

    /** Spring calls the interfaces of a bean's life cycle on the bean itself. */
    private static boolean isCallback(Class<?> type) {
        return type.getName().startsWith("org.springframework.")
                && !(Aware.class.isAssignableFrom(type)
                        || type == InitializingBean.class
                        || type == DisposableBean.class);
    }
}
