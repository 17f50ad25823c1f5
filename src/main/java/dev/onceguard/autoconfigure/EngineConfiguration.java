package dev.onceguard.autoconfigure;

import dev.onceguard.CallerResolver;
import dev.onceguard.DoubtResolver;
import dev.onceguard.Steps;
import dev.onceguard.TokenGenerator;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.engine.Engine;
import dev.onceguard.engine.Guard;
import dev.onceguard.engine.Inquiries;
import dev.onceguard.engine.OrderlyShutdown;
import dev.onceguard.method.DefaultSteps;
import dev.onceguard.method.GuardInterceptor;
import dev.onceguard.method.MethodRegistry;
import dev.onceguard.method.finishing.FinishingMethods;
import dev.onceguard.method.finishing.Resumables;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.observe.GuardObservations;
import dev.onceguard.run.BusinessTypes;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.HandedCaller;
import dev.onceguard.run.KnownTypes;
import dev.onceguard.run.MemoryTransactions;
import dev.onceguard.run.PlainTransactions;
import dev.onceguard.run.Transactions;
import dev.onceguard.steps.Finisher;
import dev.onceguard.store.Store;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.function.SingletonSupplier;

/** Builds the engine, and makes beans of its ways in. */
@Configuration(proxyBeanMethods = false)
class EngineConfiguration {
    @Bean
    BufferBudget onceguardBufferBudget(OnceguardProperties properties) {
        return new BufferBudget(properties.limits().bufferBytes());
    }

    @Bean
    GuardEvents onceguardEvents(
            ObjectProvider<ObservationRegistry> registries, ObjectProvider<ObservationHandler<?>> handlers) {
        return new GuardEvents(new GuardObservations(registries, handlers));
    }

    /** For an application without Spring's transactions. */
    @Bean
    @ConditionalOnMissingBean
    Transactions onceguardNoTransactions(Store store) {
        return store.endsWithProcess() ? new MemoryTransactions() : new Transactions() {};
    }

    @Bean
    Engine onceguardEngine(
            ApplicationContext context,
            Store store,
            OnceguardProperties properties,
            GuardEvents events,
            BufferBudget budget,
            JsonValues json,
            Transactions transactions,
            PlainTransactions plain,
            ObjectProvider<DoubtResolver> resolvers) {
        Engine engine = new Engine(
                store,
                properties.settings(ApplicationSender.of(context)),
                new Engine.Surroundings(events, budget, json, transactions, plain, SingletonSupplier.of(() -> resolvers
                        .orderedStream()
                        .toList())));
        properties.businessTypes().forEach(engine.types::add);
        return engine;
    }

    @Bean
    Guard onceguardGuard(Engine engine) {
        return engine.guard;
    }

    @Bean
    KnownTypes onceguardKnownTypes(Engine engine) {
        return engine.known;
    }

    @Bean
    BusinessTypes onceguardBusinessTypes(Engine engine) {
        return engine.types;
    }

    @Bean
    Inquiries onceguardInquiries(Engine engine) {
        return engine.inquiries;
    }

    @Bean
    TokenGenerator onceguardTokenGenerator(Engine engine, CallerResolver callers) {
        return engine.tokensFor(HandedCaller.before(callers));
    }

    @Bean
    Steps onceguardSteps(Engine engine, JsonValues json) {
        return new DefaultSteps(engine.steps, json);
    }

    @Bean
    OrderlyShutdown onceguardShutdown(Engine engine) {
        return new OrderlyShutdown(engine);
    }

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
            Engine engine) {
        return new FinishingMethods(beans, methods, interceptor, json, engine);
    }

    @Bean
    Finisher onceguardFinisher(Engine engine) {
        return engine.finisher;
    }

    /** Runners may prepare what the work needs, so it waits for them. */
    @Bean
    ApplicationListener<ApplicationReadyEvent> onceguardFinisherStart(Finisher finisher) {
        return ready -> finisher.begin();
    }
}
