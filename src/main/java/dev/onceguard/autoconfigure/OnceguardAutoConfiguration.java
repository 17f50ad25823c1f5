package dev.onceguard.autoconfigure;

import dev.onceguard.CallerResolver;
import dev.onceguard.DoubtResolver;
import dev.onceguard.FailureClassifier;
import dev.onceguard.TokenGenerator;
import dev.onceguard.core.BusinessTypes;
import dev.onceguard.core.Doubts;
import dev.onceguard.core.Guard;
import dev.onceguard.core.Judge;
import dev.onceguard.core.Ledger;
import dev.onceguard.core.LocalTransactions;
import dev.onceguard.core.OrderlyShutdown;
import dev.onceguard.core.Outcomes;
import dev.onceguard.core.Tokens;
import dev.onceguard.store.Store;
import dev.onceguard.store.TransactionalStore;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigureOrder;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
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
@Import({StoreConfiguration.class, MethodConfiguration.class, WebConfiguration.class, ObserveConfiguration.class})
public class OnceguardAutoConfiguration {
    @Bean
    @ConditionalOnMissingBean
    CallerResolver onceguardCallerResolver() {
        return new PrincipalCallers();
    }

    @Bean
    BusinessTypes onceguardBusinessTypes(OnceguardProperties properties) {
        BusinessTypes types = new BusinessTypes();
        properties.businessTypes().forEach(types::add);
        return types;
    }

    @Bean
    Outcomes onceguardOutcomes() {
        return new Outcomes();
    }

    @Bean
    Doubts onceguardDoubts(Store store, ObjectProvider<DoubtResolver> resolvers) {
        return new Doubts(
                store, SingletonSupplier.of(() -> resolvers.orderedStream().toList()));
    }

    @Bean
    Ledger onceguardLedger(Store store, OnceguardProperties properties, Outcomes outcomes) {
        return new Ledger(store, properties.settings(), outcomes);
    }

    @Bean
    Guard onceguardGuard(Ledger ledger, Doubts doubts, Store store, BeanFactory beans, OnceguardProperties properties) {
        return new Guard(
                ledger,
                doubts,
                properties.settings(),
                store instanceof TransactionalStore sql ? new LocalTransactions(sql, beans) : null);
    }

    @Bean
    OrderlyShutdown onceguardShutdown(Ledger ledger) {
        return new OrderlyShutdown(ledger);
    }

    @Bean
    TokenGenerator onceguardTokenGenerator(
            Guard guard, Ledger ledger, BusinessTypes types, CallerResolver callers, OnceguardProperties properties) {
        return new Tokens(guard, ledger, types, callers, properties.settings());
    }

    @Bean
    Judge onceguardJudge(ObjectProvider<FailureClassifier> classifiers) {
        return new Judge(classifiers.orderedStream().toList());
    }
}
