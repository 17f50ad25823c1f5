package dev.onceguard.autoconfigure;

import dev.onceguard.budget.BufferBudget;
import dev.onceguard.engine.Engine;
import dev.onceguard.http.StoredResponse;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.observe.Census;
import dev.onceguard.observe.GuardMetrics;
import dev.onceguard.observe.Listings;
import dev.onceguard.observe.OperatorEndpoint;
import dev.onceguard.observe.OperatorPage;
import dev.onceguard.observe.ReactiveEndpoint;
import dev.onceguard.observe.Resolutions;
import dev.onceguard.observe.ServletEndpoint;
import dev.onceguard.observe.StoreCheck;
import dev.onceguard.observe.StoreHealth;
import dev.onceguard.run.GuardEvents;
import java.util.stream.Stream;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.actuate.autoconfigure.endpoint.PropertiesEndpointAccessResolver;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.EndpointAccessResolver;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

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

    @Bean
    Listings onceguardListings(Engine engine) {
        return new Listings(engine.settlements, engine.known);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.core.instrument.binder.MeterBinder")
    static class Meters {
        @Bean
        Census onceguardCensus(Listings listings, Engine engine) {
            return new Census(listings, engine.store);
        }

        @Bean
        GuardMetrics onceguardMetrics(Engine engine, GuardEvents events, BufferBudget budget, Census census) {
            return new GuardMetrics(engine, events, budget, census);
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
        Resolutions onceguardResolutions(Engine engine, Listings listings, JsonValues json) {
            return new Resolutions(engine.settlements, listings, json, StoredResponse::written);
        }

        @Bean
        OperatorPage onceguardOperatorPage(Environment environment, ObjectProvider<EndpointAccessResolver> access) {
            return new OperatorPage(access.getIfAvailable(() -> new PropertiesEndpointAccessResolver(environment))
                            .accessFor(EndpointId.of(OperatorEndpoint.ID), Access.READ_ONLY)
                    == Access.UNRESTRICTED);
        }

        @Bean
        @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
        @ConditionalOnAvailableEndpoint(endpoint = OperatorEndpoint.class)
        ServletEndpoint onceguardEndpoint(Listings listings, Resolutions resolutions, OperatorPage page) {
            return new ServletEndpoint(listings, resolutions, page);
        }

        @Bean
        @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
        @ConditionalOnAvailableEndpoint(endpoint = OperatorEndpoint.class)
        ReactiveEndpoint onceguardReactiveEndpoint(Listings listings, Resolutions resolutions, OperatorPage page) {
            return new ReactiveEndpoint(listings, resolutions, page);
        }
    }
}
