package dev.onceguard.autoconfigure;

import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.Transactions;
import dev.onceguard.store.Store;
import dev.onceguard.transaction.CommitListener;
import dev.onceguard.transaction.SpringTransactions;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;

/** Wires Spring's transactions, where the application has them. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.transaction.TransactionExecutionListener")
class TransactionConfiguration {
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static BeanPostProcessor onceguardCommitListener() {
        return CommitListener.installer();
    }

    @Bean
    Transactions onceguardTransactions(Store store, GuardEvents events, BeanFactory beans) {
        return new SpringTransactions(store, events, beans);
    }
}
