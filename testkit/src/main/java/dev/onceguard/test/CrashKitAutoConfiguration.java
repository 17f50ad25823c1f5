package dev.onceguard.test;

import dev.onceguard.method.DefaultSteps;
import dev.onceguard.method.IdempotentAdvisor;
import dev.onceguard.run.Transactions;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;

/** Gives a test's context its {@link CrashKit}. Spring Boot finds it by itself, in a {@code @WebMvcTest} too. */
@AutoConfiguration
public final class CrashKitAutoConfiguration {
    private CrashKitAutoConfiguration() {}

    @Bean
    static CrashKit onceguardCrashKit(ApplicationContext context) {
        return new CrashKit(context, Options.USUAL);
    }

    @Bean
    static BeanPostProcessor onceguardCrashingSteps(ObjectProvider<Transactions> transactions, BeanFactory beans) {
        return new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                if (bean instanceof Advised proxy
                        && Stream.of(proxy.getAdvisors()).anyMatch(IdempotentAdvisor.class::isInstance)) {
                    proxy.addAdvice((MethodInterceptor) call -> {
                        beans.getBean("onceguardSteps", CrashingSteps.class).entered(call.getArguments());
                        return call.proceed();
                    });
                }
                return bean instanceof DefaultSteps steps ? new CrashingSteps(steps, transactions::getObject) : bean;
            }
        };
    }
}
