package dev.onceguard.method;

import dev.onceguard.core.BusinessTypes;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Stops start-up for an annotation that cannot take effect, and learns the business types that annotations name. */
@RequiredArgsConstructor
public final class StartupChecks implements SmartInitializingSingleton {
    private final ConfigurableListableBeanFactory beans;
    private final GuardedMethods methods;
    private final GuardInterceptor interceptor;
    private final BusinessTypes types;

    @Override
    public void afterSingletonsInstantiated() {
        methods.in(beans).forEach((name, annotated) -> {
            Object bean = beans.containsSingleton(name) ? beans.getSingleton(name) : null;
            for (GuardedMethod method : annotated) {
                interceptor.check(method);
                method.require(
                        bean == null || isGuarded(bean),
                        "its bean was created too early to be proxied. Inject it lazily into whatever post-processor needs it");
                types.add(method.policy().type());
            }
        });
    }

    private static boolean isGuarded(@Nullable Object bean) {
        return bean instanceof Advised proxy
                && (Stream.of(proxy.getAdvisors()).anyMatch(IdempotentAdvisor.class::isInstance)
                        || isGuarded(AopProxyUtils.getSingletonTarget(bean)));
    }
}
