package dev.onceguard.autoconfigure;

import dev.onceguard.CallerResolver;
import dev.onceguard.core.BusinessTypes;
import dev.onceguard.core.Guard;
import dev.onceguard.core.Judge;
import dev.onceguard.method.BeanEntrance;
import dev.onceguard.method.Entrance;
import dev.onceguard.method.Expressions;
import dev.onceguard.method.GuardInterceptor;
import dev.onceguard.method.GuardedMethods;
import dev.onceguard.method.IdempotentAdvisor;
import dev.onceguard.method.JsonValues;
import dev.onceguard.method.StartupChecks;
import dev.onceguard.method.ValueRuns;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;

/** Wires the annotation. */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
@Import(AutoProxyRegistration.class)
class MethodConfiguration {
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    GuardedMethods onceguardMethods(Environment environment) {
        return new GuardedMethods(environment);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    IdempotentAdvisor onceguardAdvisor(GuardedMethods methods, ObjectProvider<GuardInterceptor> interceptor) {
        return new IdempotentAdvisor(methods, interceptor::getObject);
    }

    @Bean
    GuardInterceptor onceguardInterceptor(
            GuardedMethods methods,
            ObjectProvider<Entrance> entrances,
            Guard guard,
            Expressions expressions,
            ApplicationContext messages) {
        return new GuardInterceptor(methods, entrances.orderedStream().toList(), guard, expressions, messages);
    }

    @Bean
    StartupChecks onceguardStartupChecks(
            ConfigurableListableBeanFactory beans,
            GuardedMethods methods,
            GuardInterceptor interceptor,
            BusinessTypes types) {
        return new StartupChecks(beans, methods, interceptor, types);
    }

    @Bean
    JsonValues onceguardJsonValues(OnceguardProperties properties) {
        return new JsonValues(properties.webSettings().responseSize());
    }

    @Bean
    Expressions onceguardExpressions(BeanFactory beans, CallerResolver callers, JsonValues json) {
        return new Expressions(beans, callers, json);
    }

    @Bean
    ValueRuns onceguardIdempotencyGuard(Guard guard, Judge judge, JsonValues json, CallerResolver callers) {
        return new ValueRuns(guard, judge, json, callers);
    }

    @Bean
    BeanEntrance onceguardBeanEntrance(
            ValueRuns runs, Expressions expressions, JsonValues json, CallerResolver callers) {
        return new BeanEntrance(runs, expressions, json, callers);
    }
}
