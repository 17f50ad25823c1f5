package dev.onceguard.http.routes;

import dev.onceguard.Idempotent;
import dev.onceguard.method.GuardInterceptor;
import dev.onceguard.method.GuardedMethod;
import dev.onceguard.method.MethodRegistry;
import dev.onceguard.run.WorkMethod;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodClassKey;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.env.Environment;
import org.springframework.http.server.PathContainer;
import org.springframework.stereotype.Controller;
import org.springframework.util.ClassUtils;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.service.annotation.HttpExchange;

/** Says how a request for a handler is guarded: by the method's annotation, else by its class's, else by the first rule that fits. */
@RequiredArgsConstructor
public final class GuardedHandlers {
    /**
     * A rule that may fit a request for a handler.
     *
     * @param problem why the handler cannot be guarded so; null if it can
     */
    record Cover(
            RouteRule rule, GuardedMethod method, @Nullable String problem) {}

    static final String BROKEN_BY_PROXY =
            "its class has a private or final method that a framework may call, which would find null fields on a proxy. Remove that modifier";

    private final MethodRegistry methods;
    final List<RouteRule> rules;
    private final Environment environment;

    /** Lazy, since the advisor asks {@link #needsProxy} before the guard exists. */
    private final Supplier<GuardInterceptor> interceptor;

    private final Map<Class<?>, List<RouteRule>> rulesByClass = new ConcurrentHashMap<>();
    private final Map<MethodClassKey, List<Cover>> covers = new ConcurrentHashMap<>();

    public static boolean isHandler(WorkMethod work) {
        return isController(work.beanClass()) && isMapped(work.method());
    }

    static boolean isController(Class<?> type) {
        return AnnotatedElementUtils.hasAnnotation(type, Controller.class);
    }

    /** Boot's own controllers, such as the one for error pages, and springdoc's are no part of an application's API. */
    static boolean isExempt(Class<?> type) {
        return isController(type)
                && Stream.of("org.springframework.boot.", "org.springdoc.").anyMatch(type.getName()::startsWith);
    }

    private static boolean isMapped(Method method) {
        return AnnotatedElementUtils.hasAnnotation(method, RequestMapping.class)
                || AnnotatedElementUtils.hasAnnotation(method, HttpExchange.class);
    }

    /** Returns null if the request is not guarded. */
    public @Nullable GuardedMethod find(HandlerMethod handler, String httpMethod, Supplier<PathContainer> path) {
        GuardedMethod annotated = annotated(handler);
        if (annotated != null) {
            return annotated;
        }
        for (Cover cover : covers(handler)) {
            if (cover.rule().fits(httpMethod, path.get())) {
                return cover.problem() == null ? cover.method() : null;
            }
        }
        return null;
    }

    /** Whether a request with this method is guarded on any path. */
    public boolean mayGuard(HandlerMethod handler, String httpMethod) {
        return annotated(handler) != null
                || covers(handler).stream().anyMatch(cover -> cover.rule().takes(httpMethod));
    }

    @Nullable
    GuardedMethod annotated(HandlerMethod handler) {
        return methods.find(handler.getMethod(), handler.getBeanType());
    }

    /** Tells start-up whether a handler's class or a rule guards it, on the paths that it is really mapped to. */
    public boolean isCovered(WorkMethod work, Stream<Endpoint> endpoints) {
        return endpoints.anyMatch(endpoint -> {
            HandlerMethod handler = endpoint.handler();
            return handler != null
                    && work.equals(MethodRegistry.work(handler.getMethod(), handler.getBeanType()))
                    && !endpoint.coveredBy(rulesFor(work.beanClass()), (method, pattern) -> false)
                            .isEmpty();
        });
    }

    /** Paths are not known when beans are proxied, so any handler whose HTTP method a rule takes is advised. */
    public boolean needsProxy(Method method, Class<?> beanClass) {
        List<RouteRule> candidates = rulesFor(ClassUtils.getUserClass(beanClass));
        if (candidates.isEmpty()) {
            return false;
        }
        WorkMethod work = MethodRegistry.work(method, beanClass);
        RequestMapping mapping = AnnotatedElementUtils.findMergedAnnotation(work.method(), RequestMapping.class);
        return isMapped(work.method())
                && (mapping == null
                        || mapping.method().length == 0
                        || Stream.of(mapping.method())
                                .anyMatch(taken -> candidates.stream().anyMatch(rule -> rule.takes(taken.name()))))
                && survivesProxy(work.beanClass());
    }

    static boolean survivesProxy(Class<?> controller) {
        return !Modifier.isFinal(controller.getModifiers())
                && ProxyObstacles.firstIn(controller).isEmpty();
    }

    List<Cover> covers(HandlerMethod handler) {
        List<RouteRule> candidates = rulesFor(handler.getBeanType());
        return candidates.isEmpty()
                ? List.of()
                : covers.computeIfAbsent(new MethodClassKey(handler.getMethod(), handler.getBeanType()), key -> {
                    WorkMethod work = MethodRegistry.work(handler.getMethod(), handler.getBeanType());
                    return candidates.stream().map(rule -> cover(rule, work)).toList();
                });
    }

    private Cover cover(RouteRule rule, WorkMethod work) {
        GuardedMethod method = new GuardedMethod(work, rule.annotation(), rule.policy());
        try {
            method.require(isHandler(work), "it is no annotated method of a controller. Move it to one");
            interceptor.get().check(method);
            return new Cover(
                    rule,
                    method,
                    ProxyObstacles.firstIn(work.beanClass())
                            .map(obstacle -> BROKEN_BY_PROXY + " from " + ClassUtils.getQualifiedMethodName(obstacle))
                            .orElse(null));
        } catch (GuardedMethod.CannotGuard e) {
            return new Cover(rule, method, e.problemAndCure);
        }
    }

    List<RouteRule> rulesFor(Class<?> beanClass) {
        return rulesByClass.computeIfAbsent(beanClass, type -> {
            if (!isController(type) || isExempt(type)) {
                return List.of();
            }
            Idempotent annotation = AnnotatedElementUtils.findMergedAnnotation(type, Idempotent.class);
            return annotation == null
                    ? rules
                    : Stream.concat(
                                    Stream.of(RouteRule.ofClass(
                                            type, annotation, environment::resolveRequiredPlaceholders)),
                                    rules.stream())
                            .toList();
        });
    }
}
