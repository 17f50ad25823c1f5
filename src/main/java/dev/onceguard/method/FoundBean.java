package dev.onceguard.method;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** A bean as start-up sees it: the class behind any proxy, and the instance if there is one yet. */
public record FoundBean(
        String name, Class<?> type, @Nullable Object instance) {
    /** It creates no bean. A scoped proxy and its target are one, under the proxy's name. */
    public static List<FoundBean> allIn(ConfigurableListableBeanFactory beans) {
        List<FoundBean> all = new ArrayList<>();
        for (String name : beans.getBeanNamesForType(Object.class, true, false)) {
            if (beans.containsBeanDefinition(ScopedProxyUtils.getTargetBeanName(name))) {
                continue;
            }
            Object bean = beans.containsSingleton(name) ? beans.getSingleton(name) : null;
            Class<?> type = bean == null ? beans.getType(name, false) : AopProxyUtils.ultimateTargetClass(bean);
            if (type != null) {
                all.add(new FoundBean(
                        ScopedProxyUtils.isScopedTarget(name) ? ScopedProxyUtils.getOriginalBeanName(name) : name,
                        ClassUtils.getUserClass(type),
                        bean));
            }
        }
        return all;
    }

    public boolean isGuarded() {
        return advisors().anyMatch(IdempotentAdvisor.class::isInstance);
    }

    /** Those of each proxy around it, from the outermost. */
    Stream<Advisor> advisors() {
        return advisorsOf(instance);
    }

    private static Stream<Advisor> advisorsOf(@Nullable Object bean) {
        return bean instanceof Advised proxy
                ? Stream.concat(Stream.of(proxy.getAdvisors()), advisorsOf(AopProxyUtils.getSingletonTarget(bean)))
                : Stream.empty();
    }

    /** Whether a test has put a Mockito mock in the bean's place. Spring never proxies one, and it has no work to guard. */
    public boolean isMock() {
        if (instance == null || isGuarded()) {
            return false;
        }
        try {
            ClassLoader loader = type.getClassLoader();
            Object details = ClassUtils.forName("org.mockito.Mockito", loader)
                    .getMethod("mockingDetails", Object.class)
                    .invoke(null, instance);
            return (Boolean) ClassUtils.forName("org.mockito.MockingDetails", loader)
                    .getMethod("isMock")
                    .invoke(details);
        } catch (ReflectiveOperationException noMockito) {
            return false;
        }
    }
}
