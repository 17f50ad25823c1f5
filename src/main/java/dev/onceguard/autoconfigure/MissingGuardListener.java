package dev.onceguard.autoconfigure;

import dev.onceguard.Idempotent;
import dev.onceguard.engine.Unguarded;
import dev.onceguard.method.FoundBean;
import dev.onceguard.method.MethodRegistry;
import dev.onceguard.method.StartupChecks;
import java.util.List;
import java.util.stream.Stream;
import lombok.extern.apachecommons.CommonsLog;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/**
 * Stops a context that has annotations and lacks the auto-configuration. A test slice leaves the guard out by design, and gets a
 * warning. This is no bean, since nothing in such a context would make it one.
 */
@CommonsLog
final class MissingGuardListener implements ApplicationListener<ContextRefreshedEvent> {
    @Override
    public void onApplicationEvent(ContextRefreshedEvent event) {
        if (!(event.getApplicationContext() instanceof ConfigurableApplicationContext context)) {
            return;
        }
        List<String> methods = unguarded(context.getBeanFactory());
        if (methods.isEmpty()) {
            return;
        }
        String problem = "@Idempotent has no effect on " + String.join(", ", methods)
                + ", because this context lacks Onceguard's auto-configuration. Do not exclude it, or add"
                + " @ImportAutoConfiguration(OnceguardAutoConfiguration.class). In a test slice, also set onceguard.store=memory.";
        Assert.state(
                TestContexts.made(context.getBeanFactory())
                        || !context.getEnvironment().getProperty("onceguard.enabled", Boolean.class, true),
                problem);
        log.warn(problem);
    }

    private static List<String> unguarded(ConfigurableListableBeanFactory beans) {
        // With the guard on, start-up has checked each annotation. With it off, there has been a warning.
        if (beans.getBeanNamesForType(StartupChecks.class, false, false).length > 0
                || BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, Unguarded.class, false, false).length
                        > 0) {
            return List.of();
        }
        return FoundBean.allIn(beans).stream()
                .flatMap(bean -> unguarded(bean).stream())
                .distinct()
                .toList();
    }

    private static List<String> unguarded(FoundBean bean) {
        try {
            return Stream.concat(
                            Stream.of(bean.type())
                                    .filter(type -> AnnotatedElementUtils.hasAnnotation(type, Idempotent.class))
                                    .map(Class::getName),
                            MethodRegistry.annotatedIn(bean.type()).stream()
                                    .map(method -> ClassUtils.getQualifiedMethodName(method, bean.type())))
                    .filter(name -> !bean.isGuarded() && !bean.isMock())
                    .toList();
        } catch (IllegalStateException e) {
            // Its methods name a class that is absent. That must not stop an application that has left the guard out.
            return List.of();
        }
    }
}
