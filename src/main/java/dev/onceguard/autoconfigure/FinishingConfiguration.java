package dev.onceguard.autoconfigure;

import dev.onceguard.method.GuardInterceptor;
import dev.onceguard.method.MethodRegistry;
import dev.onceguard.method.finishing.FinishingMethods;
import dev.onceguard.method.finishing.Resumables;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.record.store.JournalStore;
import dev.onceguard.run.Guard;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.Sealing;
import dev.onceguard.run.StoreClient;
import dev.onceguard.steps.Finisher;
import dev.onceguard.steps.Journals;
import dev.onceguard.steps.Resumer;
import dev.onceguard.store.TimedStore;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Wires the background. */
@Configuration(proxyBeanMethods = false)
class FinishingConfiguration {
    @Bean
    Resumables onceguardResumables(JsonValues json) {
        return new Resumables(json);
    }

    @Bean
    FinishingMethods onceguardFinishingMethods(
            ConfigurableListableBeanFactory beans,
            MethodRegistry methods,
            GuardInterceptor interceptor,
            JsonValues json,
            Sealing sealing,
            TimedStore store) {
        return new FinishingMethods(beans, methods, interceptor, json, sealing, store);
    }

    @Bean
    Resumer onceguardResumer(
            Guard guard, Journals journals, JournalStore store, GuardEvents events, FinishingMethods methods) {
        return new Resumer(guard, journals, store, events, methods::find);
    }

    @Bean
    Finisher onceguardFinisher(Resumer resumer, StoreClient store, OnceguardProperties properties) {
        return new Finisher(resumer, store, properties.finishing().threads());
    }

    /** Runners may prepare what the work needs, so it waits for them. */
    @Bean
    ApplicationListener<ApplicationReadyEvent> onceguardFinisherStart(Finisher finisher, FinishingMethods methods) {
        return ready -> {
            if (!methods.isEmpty()) {
                finisher.begin();
            }
        };
    }
}
