package dev.onceguard.autoconfigure;

import dev.onceguard.core.Doubts;
import dev.onceguard.core.GuardEvents;
import dev.onceguard.core.KnownTypes;
import dev.onceguard.core.StoreClient;
import dev.onceguard.core.budget.BufferBudget;
import dev.onceguard.core.journal.store.Settlements;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.observe.GuardMetrics;
import dev.onceguard.observe.Listings;
import dev.onceguard.observe.OperatorEndpoint;
import dev.onceguard.observe.Resolutions;
import dev.onceguard.observe.StoreCheck;
import dev.onceguard.observe.StoreHealth;
import dev.onceguard.store.TimedStore;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Wires metrics, health and the endpoint, each where the application has what it needs. */
@Configuration(proxyBeanMethods = false)
class ObserveConfiguration {
    @Bean
    StoreCheck onceguardStoreCheck(TimedStore store) {
        return new StoreCheck(store);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.core.instrument.binder.MeterBinder")
    static class Meters {
        @Bean
        GuardMetrics onceguardMetrics(StoreClient store, GuardEvents events, BufferBudget budget) {
            return new GuardMetrics(store, events, budget);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = "org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator")
    static class HealthCheck {
        @Bean
        @ConditionalOnEnabledHealthIndicator("onceguard")
        StoreHealth onceguardHealthIndicator(StoreCheck check) {
            return new StoreHealth(check);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = "org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint")
    static class Operator {
        @Bean
        @ConditionalOnAvailableEndpoint
        OperatorEndpoint onceguardEndpoint(Doubts doubts, Settlements journals, JsonValues json, KnownTypes known) {
            Listings listings = new Listings(doubts, journals, known);
            return new OperatorEndpoint(listings, new Resolutions(doubts, journals, listings, json));
        }
    }
}
