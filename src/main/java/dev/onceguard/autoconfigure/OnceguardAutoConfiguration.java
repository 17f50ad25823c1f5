package dev.onceguard.autoconfigure;

import dev.onceguard.CallerResolver;
import dev.onceguard.DoubtResolver;
import dev.onceguard.FailureClassifier;
import dev.onceguard.TokenGenerator;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.http.CallerNames;
import dev.onceguard.observe.GuardObservations;
import dev.onceguard.record.Keyring;
import dev.onceguard.run.BusinessTypes;
import dev.onceguard.run.Doubts;
import dev.onceguard.run.Guard;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.HandedCaller;
import dev.onceguard.run.KnownTypes;
import dev.onceguard.run.MemoryTransactions;
import dev.onceguard.run.OrderlyShutdown;
import dev.onceguard.run.ResultJudge;
import dev.onceguard.run.Sealing;
import dev.onceguard.run.StoreClient;
import dev.onceguard.run.Tokens;
import dev.onceguard.run.Transactions;
import dev.onceguard.steps.Journals;
import dev.onceguard.store.Store;
import dev.onceguard.store.TimedStore;
import dev.onceguard.webflux.CarriedCaller;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigureOrder;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;
import org.springframework.util.Assert;
import org.springframework.util.function.SingletonSupplier;

/** Wires the guard over the chosen store. It comes last, so that its filter follows every other of the same order. */
@AutoConfiguration(
        afterName = {
            "org.springframework.boot.webmvc.autoconfigure.WebMvcAutoConfiguration",
            "org.springframework.boot.autoconfigure.web.servlet.WebMvcAutoConfiguration"
        })
@AutoConfigureOrder(Ordered.LOWEST_PRECEDENCE)
@ConditionalOnProperty(name = "onceguard.enabled", matchIfMissing = true)
@EnableConfigurationProperties(OnceguardProperties.class)
@ImportRuntimeHints(OnceguardRuntimeHints.class)
@Import({
    StoreConfiguration.class,
    TransactionConfiguration.class,
    JournalConfiguration.class,
    MethodConfiguration.class,
    FinishingConfiguration.class,
    StatusConfiguration.class,
    RouteConfiguration.class,
    RouteReportConfiguration.class,
    WebConfiguration.class,
    WebFluxConfiguration.class,
    GatewayConfiguration.class,
    ReactorConfiguration.class,
    ObserveConfiguration.class
})
public class OnceguardAutoConfiguration {
    @Bean
    @ConditionalOnMissingBean
    CallerResolver onceguardCallerResolver(CallerNames names) {
        return new PrincipalCallers(names);
    }

    @Bean
    CallerNames onceguardCallerNames(OnceguardProperties properties) {
        OnceguardProperties.Caller caller = properties.caller();
        return new CallerNames(caller.claims(), caller.headers(), caller.session());
    }

    /** Ignoring the properties in silence would leave tenants together that their operator believes apart. */
    @Bean
    SmartInitializingSingleton onceguardCallerCheck(OnceguardProperties properties, CallerResolver callers) {
        return () -> Assert.state(
                callers instanceof PrincipalCallers
                        || callers instanceof CarriedCaller
                        || !properties.caller().isSet(),
                "onceguard.caller.* has no effect beside a CallerResolver bean. Remove one of them.");
    }

    @Bean
    Sealing onceguardSealing(OnceguardProperties properties) {
        return new Sealing(new Keyring(properties.encryption().keys()));
    }

    @Bean
    KnownTypes onceguardKnownTypes(OnceguardProperties properties) {
        return new KnownTypes(properties.retention());
    }

    @Bean
    BusinessTypes onceguardBusinessTypes(OnceguardProperties properties) {
        BusinessTypes types = new BusinessTypes();
        properties.businessTypes().forEach(types::add);
        return types;
    }

    @Bean
    BufferBudget onceguardBufferBudget(OnceguardProperties properties) {
        return new BufferBudget(properties.limits().bufferBytes());
    }

    @Bean
    GuardEvents onceguardEvents(
            ObjectProvider<ObservationRegistry> registries, ObjectProvider<ObservationHandler<?>> handlers) {
        return new GuardEvents(new GuardObservations(registries, handlers));
    }

    @Bean
    TimedStore onceguardTimedStore(Store store, OnceguardProperties properties) {
        return new TimedStore(store, properties.storeTimeout());
    }

    @Bean
    Doubts onceguardDoubts(TimedStore store, Sealing sealing, ObjectProvider<DoubtResolver> resolvers) {
        return new Doubts(store, sealing, SingletonSupplier.of(() -> resolvers
                .orderedStream()
                .toList()));
    }

    @Bean
    StoreClient onceguardStoreClient(
            TimedStore store, OnceguardProperties properties, GuardEvents events, BufferBudget budget) {
        return new StoreClient(store, properties.settings(), events, budget);
    }

    /** For an application without Spring's transactions. */
    @Bean
    @ConditionalOnMissingBean
    Transactions onceguardNoTransactions(Store store) {
        return store.endsWithProcess() ? new MemoryTransactions() : new Transactions() {};
    }

    @Bean
    Guard onceguardGuard(
            StoreClient store,
            Doubts doubts,
            Journals journals,
            Sealing sealing,
            Transactions transactions,
            GuardEvents events,
            KnownTypes known,
            OnceguardProperties properties) {
        return new Guard(store, doubts, journals, sealing, transactions, events, known, properties.settings());
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static EvidenceOnExecutors onceguardEvidenceOnExecutors() {
        return new EvidenceOnExecutors();
    }

    @Bean
    OrderlyShutdown onceguardShutdown(StoreClient store) {
        return new OrderlyShutdown(store);
    }

    @Bean
    TokenGenerator onceguardTokenGenerator(
            Guard guard,
            StoreClient store,
            GuardEvents events,
            BusinessTypes types,
            CallerResolver callers,
            OnceguardProperties properties) {
        return new Tokens(guard, store, events, types, HandedCaller.before(callers), properties.settings());
    }

    @Bean
    ResultJudge onceguardFailureClassifiers(ObjectProvider<FailureClassifier> classifiers) {
        return new ResultJudge(classifiers.orderedStream().toList());
    }
}
