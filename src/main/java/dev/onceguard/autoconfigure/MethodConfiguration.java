package dev.onceguard.autoconfigure;

import dev.onceguard.CallerResolver;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.engine.Guard;
import dev.onceguard.http.Senders;
import dev.onceguard.method.BeanMethodAdapter;
import dev.onceguard.method.CallSenders;
import dev.onceguard.method.DefaultIdempotencyGuard;
import dev.onceguard.method.Expressions;
import dev.onceguard.method.GuardInterceptor;
import dev.onceguard.method.IdempotentAdvisor;
import dev.onceguard.method.MethodAdapter;
import dev.onceguard.method.MethodRegistry;
import dev.onceguard.method.PendingMark;
import dev.onceguard.method.PolicyRefusals;
import dev.onceguard.method.StartupChecks;
import dev.onceguard.method.Tenants;
import dev.onceguard.method.finishing.Resumables;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.run.BusinessTypes;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.HandedCaller;
import dev.onceguard.run.ResultJudge;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;

/** Wires the annotation. */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
@Import(MethodConfiguration.AutoProxyRegistration.class)
class MethodConfiguration {
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    MethodRegistry onceguardMethods(Environment environment) {
        return new MethodRegistry(environment);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    IdempotentAdvisor onceguardAdvisor(
            MethodRegistry methods,
            ObjectProvider<IdempotentAdvisor.Unannotated> unannotated,
            ObjectProvider<GuardInterceptor> interceptor) {
        return new IdempotentAdvisor(
                methods, unannotated.getIfAvailable(() -> (method, type) -> false), interceptor::getObject);
    }

    @Bean
    GuardInterceptor onceguardInterceptor(
            MethodRegistry methods,
            ObjectProvider<MethodAdapter> adapters,
            Guard guard,
            PolicyRefusals refusals,
            Expressions expressions) {
        return new GuardInterceptor(methods, adapters.orderedStream().toList(), guard, refusals, expressions);
    }

    @Bean
    PolicyRefusals onceguardPolicyRefusals(GuardEvents events, ApplicationContext messages) {
        return new PolicyRefusals(events, messages);
    }

    @Bean
    StartupChecks onceguardStartupChecks(
            ConfigurableListableBeanFactory beans,
            MethodRegistry methods,
            GuardInterceptor interceptor,
            ObjectProvider<StartupChecks.Covered> covered,
            BusinessTypes types) {
        return new StartupChecks(beans, methods, interceptor, covered.getIfAvailable(() -> handler -> false), types);
    }

    @Bean
    JsonValues onceguardJsonValues(OnceguardProperties properties, BufferBudget budget, BeanFactory beans) {
        return JsonValues.of(properties.httpSettings().responseSize(), budget, beans);
    }

    @Bean
    Expressions onceguardExpressions(BeanFactory beans, JsonValues json) {
        return new Expressions(beans, json);
    }

    @Bean
    Tenants onceguardTenants(ConfigurableListableBeanFactory beans) {
        return new Tenants(beans);
    }

    @Bean
    CallSenders onceguardCallSenders(Senders senders, CallerResolver callers, Tenants tenants) {
        CallerResolver handed = HandedCaller.before(callers);
        return new CallSenders(
                withLogin -> senders.ofCall(ThreadOrigin.current(), handed, withLogin), tenants::current);
    }

    @Bean
    DefaultIdempotencyGuard onceguardIdempotencyGuard(
            Guard guard,
            GuardEvents events,
            ResultJudge classifiers,
            JsonValues json,
            CallerResolver callers,
            CallSenders senders) {
        return new DefaultIdempotencyGuard(guard, events, classifiers, json, HandedCaller.before(callers), senders);
    }

    @Bean
    BeanMethodAdapter onceguardBeanMethodAdapter(
            Guard guard,
            ResultJudge classifiers,
            Expressions expressions,
            JsonValues json,
            CallerResolver callers,
            CallSenders senders,
            PolicyRefusals refusals,
            Resumables resumables) {
        return new BeanMethodAdapter(
                guard,
                classifiers,
                expressions,
                json,
                HandedCaller.before(callers),
                senders,
                refusals,
                resumables,
                new PendingMark(ThreadOrigin::markAsPending));
    }

    /** Makes sure that advisors are applied, even with {@code spring.aop.auto=false}. */
    static final class AutoProxyRegistration implements ImportBeanDefinitionRegistrar {
        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
