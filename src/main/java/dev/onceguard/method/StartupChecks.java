package dev.onceguard.method;

import dev.onceguard.Idempotent;
import dev.onceguard.core.BusinessTypes;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.stereotype.Controller;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/**
 * Stops start-up for an annotation that cannot take effect, warns of one that may not do what was meant, and learns the
 * business types that annotations name.
 */
@CommonsLog
@RequiredArgsConstructor
public final class StartupChecks implements SmartInitializingSingleton {
    private final ConfigurableListableBeanFactory beans;
    private final MethodRegistry methods;
    private final GuardInterceptor interceptor;

    private final BusinessTypes types;

    @Override
    public void afterSingletonsInstantiated() {
        Map<Class<?>, List<GuardedMethod>> checked = new LinkedHashMap<>();
        for (FoundBean bean : FoundBean.allIn(beans)) {
            Assert.state(
                    !AnnotatedElementUtils.hasAnnotation(bean.type(), Idempotent.class)
                            || AnnotatedElementUtils.hasAnnotation(bean.type(), Controller.class),
                    () -> "@Idempotent on " + bean.type().getName()
                            + " cannot take effect: on a class it guards HTTP handlers, and this is no controller. Put it on each method.");
            List<GuardedMethod> annotated = methods.of(bean.type());
            annotated.forEach(method -> types.add(method.policy().type()));
            if (!annotated.isEmpty() && !bean.isMock()) {
                annotated.forEach(method -> check(bean, method));
                checked.put(bean.type(), annotated);
            }
        }
        checked.forEach(StartupChecks::warnOfSelfCalls);
        warnOfSharedTypes(checked.values().stream().flatMap(List::stream).toList());
    }

    private void check(FoundBean bean, GuardedMethod method) {
        interceptor.check(method);
        method.require(
                bean.instance() == null || bean.isGuarded(),
                "its bean was created too early to be proxied. Inject it lazily into whatever post-processor needs it");
        Listeners.hazardOf(method.method())
                .ifPresent(
                        hazard -> log.warn(
                                "@Idempotent is on the listener "
                                        + ClassUtils.getQualifiedMethodName(method.method(), bean.type()) + ", which "
                                        + hazard
                                        + ". Move the annotation to a method of another bean that handles one message, and call that from the listener."));
    }

    private static void warnOfSelfCalls(Class<?> beanClass, List<GuardedMethod> annotated) {
        for (GuardedMethod method : annotated) {
            Set<String> callers = SelfCalls.to(method.method(), beanClass);
            if (!callers.isEmpty()) {
                log.warn("@Idempotent on " + ClassUtils.getQualifiedMethodName(method.method(), beanClass)
                        + " has no effect on the call from " + String.join(", ", callers)
                        + ": a bean's call to itself does not pass through its proxy."
                        + " To guard that call, run the work through IdempotencyGuard.");
            }
        }
    }

    private boolean isHandler(GuardedMethod method) {
        return interceptor.adapter(method.work()).servesRequests();
    }

    /** Handlers may share a type, since the path is part of their request. Bean methods have only their keys to differ by. */
    private void warnOfSharedTypes(List<GuardedMethod> all) {
        Map<String, List<String>> byType = new TreeMap<>();
        for (GuardedMethod method : all) {
            if (!isHandler(method)) {
                byType.computeIfAbsent(method.policy().type(), type -> new ArrayList<>())
                        .add(ClassUtils.getQualifiedMethodName(method.method(), method.beanClass()));
            }
        }
        byType.forEach((type, names) -> {
            if (names.size() > 1) {
                log.warn(String.join(" and ", names) + " share the business type " + type
                        + ", so once one has run for a key, the others are skipped for that key."
                        + " Unless they are one operation, give each a type of its own.");
            }
        });
    }
}
