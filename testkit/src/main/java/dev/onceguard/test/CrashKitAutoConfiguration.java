package dev.onceguard.test;

import dev.onceguard.method.DefaultSteps;
import dev.onceguard.run.Transactions;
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
        return new CrashKit(context, false);
    }

    @Bean
    static BeanPostProcessor onceguardCrashingSteps(ObjectProvider<Transactions> transactions) {
        return new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                return bean instanceof DefaultSteps steps ? new CrashingSteps(steps, transactions::getObject) : bean;
            }
        };
    }
}
