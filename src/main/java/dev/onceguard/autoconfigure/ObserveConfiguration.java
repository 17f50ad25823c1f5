package dev.onceguard.autoconfigure;

import dev.onceguard.budget.BufferBudget;
import dev.onceguard.engine.Engine;
import dev.onceguard.http.StoredResponse;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.observe.GuardMetrics;
import dev.onceguard.observe.OperatorEndpoint;
import dev.onceguard.observe.ReactiveEndpoint;
import dev.onceguard.observe.ServletEndpoint;
import dev.onceguard.observe.StoreCheck;
import dev.onceguard.observe.StoreHealth;
import dev.onceguard.run.GuardEvents;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.actuate.autoconfigure.endpoint.PropertiesEndpointAccessResolver;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.EndpointAccessResolver;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Wires metrics, health and the endpoint, each where the application has what it needs. */
@Configuration(proxyBeanMethods = false)
class ObserveConfiguration {
    /** It comes after the checks of methods and rules, which declare the business types. */
    @Bean
    StoreCheck onceguardStoreCheck(Engine engine, ConfigurableListableBeanFactory beans) {
        return new StoreCheck(engine.store, () -> engine.known.areAllDebounced() && !guardsByHand(beans));
    }

    /** Whether one of the application's own beans has been given the API with which it can claim keys or spend tokens. */
    private static boolean guardsByHand(ConfigurableListableBeanFactory beans) {
        return Stream.of("onceguardIdempotencyGuard", "onceguardReactiveGuard", "onceguardTokenGenerator")
                .flatMap(api -> Stream.of(beans.getDependentBeans(api)))
                .anyMatch(user -> !user.startsWith("onceguard"));
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.core.instrument.binder.MeterBinder")
    static class Meters {
        @Bean
        GuardMetrics onceguardMetrics(Engine engine, GuardEvents events, BufferBudget budget) {
            return new GuardMetrics(engine, events, budget);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = "org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator")
    static class HealthCheck {
        @Bean
        @ConditionalOnEnabledHealthIndicator("onceguard")
        StoreHealth onceguardHealthIndicator(Engine engine) {
            return new StoreHealth(engine.store);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = "org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint")
    static class Operator {
        @Bean
        @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
        @ConditionalOnAvailableEndpoint(endpoint = OperatorEndpoint.class)
        ServletEndpoint onceguardEndpoint(Engine engine, JsonValues json, ApplicationContext context) {
            return new ServletEndpoint(engine, json, StoredResponse::written, isWritable(context));
        }

        @Bean
        @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
        @ConditionalOnAvailableEndpoint(endpoint = OperatorEndpoint.class)
        ReactiveEndpoint onceguardReactiveEndpoint(Engine engine, JsonValues json, ApplicationContext context) {
            return new ReactiveEndpoint(engine, json, StoredResponse::written, isWritable(context));
        }

        private static boolean isWritable(ApplicationContext context) {
            EndpointAccessResolver access = context.getBeanProvider(EndpointAccessResolver.class)
                    .getIfAvailable(() -> new PropertiesEndpointAccessResolver(context.getEnvironment()));
            return access.accessFor(EndpointId.of(OperatorEndpoint.ID), Access.READ_ONLY) == Access.UNRESTRICTED;
        }
    }
}
