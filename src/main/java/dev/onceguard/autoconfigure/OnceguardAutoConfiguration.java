package dev.onceguard.autoconfigure;

import dev.onceguard.CallerResolver;
import dev.onceguard.FailureClassifier;
import dev.onceguard.TokenGenerator;
import dev.onceguard.core.BusinessTypes;
import dev.onceguard.core.Guard;
import dev.onceguard.core.Judge;
import dev.onceguard.core.Ledger;
import dev.onceguard.core.LocalTransactions;
import dev.onceguard.core.OrderlyShutdown;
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

/** Wires the guard over the chosen store. It comes last, so that its filter follows every other of the same order. */
@AutoConfiguration(
        afterName = {
            "org.springframework.boot.webmvc.autoconfigure.WebMvcAutoConfiguration",
            "org.springframework.boot.autoconfigure.web.servlet.WebMvcAutoConfiguration"
        })
@AutoConfigureOrder(Ordered.LOWEST_PRECEDENCE)
@ConditionalOnProperty(name = "onceguard.enabled", matchIfMissing = true)
@EnableConfigurationProperties(OnceguardProperties.class)
@Import({StoreConfiguration.class, MethodConfiguration.class, WebConfiguration.class})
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
    Ledger onceguardLedger(Store store, OnceguardProperties properties) {
        return new Ledger(store, properties.settings());
    }

    @Bean
    Guard onceguardGuard(Ledger ledger, Store store, BeanFactory beans, OnceguardProperties properties) {
        return new Guard(
                ledger,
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
