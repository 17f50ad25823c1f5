package dev.onceguard.method.finishing;

import dev.onceguard.engine.Engine;
import dev.onceguard.method.FoundBean;
import dev.onceguard.method.GuardInterceptor;
import dev.onceguard.method.GuardedMethod;
import dev.onceguard.method.MethodRegistry;
import dev.onceguard.method.Tenants;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import java.util.Set;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.Assert;

/** Finds the methods that have {@code finishWithin}, and stops start-up for one that the background could not call. */
@CommonsLog
@RequiredArgsConstructor
public final class FinishingMethods implements SmartInitializingSingleton {
    private final ConfigurableListableBeanFactory beans;
    private final MethodRegistry methods;
    private final GuardInterceptor interceptor;
    private final Resumables resumables;
    private final JsonValues json;
    private final Engine engine;
    private final Tenants tenants;

    @Override
    public void afterSingletonsInstantiated() {
        for (FoundBean bean : FoundBean.allIn(beans)) {
            methods.of(bean.type()).stream()
                    .filter(method -> method.policy().finishWithin() != null && !bean.isMock())
                    .forEach(method -> add(bean, method));
        }
        if (!engine.resumer.hasMethods()) {
            return;
        }
        Assert.state(
                (Carried.HAS_REGISTRY && CarriedValues.accessors().findAny().isPresent()) || !tenants.exist(),
                "finishWithin cannot take effect: this application chooses its database by tenant, and the background would have none."
                        + " Add io.micrometer:context-propagation, and register the tenant before start-up ends, as in"
                        + " ContextRegistry.getInstance().registerThreadLocalAccessor(\"tenant\", TENANT).");
        try {
            engine.store.await(Store::checkIndex);
        } catch (StoreException e) {
            log.warn("The store's index of due work could not be checked at start-up: " + e.getMessage());
        }
    }

    private void add(FoundBean bean, GuardedMethod method) {
        StoredArguments stored = resumables.arguments(method.work());
        method.require(
                json.isAvailable(),
                "finishWithin stores its arguments as JSON, and there is no Jackson. Add spring-boot-starter-json");
        for (StoredArguments.Parameter parameter : stored.parameters) {
            Class<?> obstacle = PlainData.obstacleIn(parameter.type(), json::isReadByApplication);
            if (obstacle != null) {
                throw GuardedMethod.misplaced(
                        method.method(),
                        "finishWithin stores its arguments, and the parameter " + parameter.name()
                                + " is or holds a " + obstacle.getName()
                                + ", which is no plain data. Take what the work needs of it as plain parameters, such as a @RequestBody record or a @RequestHeader, and a login as a java.security.Principal");
            }
            Class<?> entity = parameter.isBody() ? null : PlainData.entityIn(parameter.type());
            if (entity != null) {
                throw GuardedMethod.misplaced(
                        method.method(),
                        "finishWithin stores its arguments, and the parameter " + parameter.name()
                                + " is or holds the JPA entity " + entity.getName()
                                + ". The background would get a detached copy, whose changes are never written. Take its id, and load it in the step that changes it");
            }
        }
        method.require(
                !beans.containsBean(ScopedProxyUtils.getTargetBeanName(bean.name()))
                        ? beans.isSingleton(bean.name())
                        : !Set.of("request", "session")
                                .contains(beans.getBeanDefinition(ScopedProxyUtils.getTargetBeanName(bean.name()))
                                        .getScope()),
                "finishWithin calls its bean with no request. Make it a singleton");
        engine.resumer.add(new BackgroundMethod(
                method, () -> beans.getBean(bean.name()), interceptor.adapter(method.work()), stored, json));
        if (!engine.seals() && !stored.parameters.isEmpty()) {
            log.warn(
                    "finishWithin stores the arguments of " + stored.method
                            + " unencrypted until its operation ends. If they hold a card or personal data, set onceguard.encryption.keys.");
        }
    }
}
