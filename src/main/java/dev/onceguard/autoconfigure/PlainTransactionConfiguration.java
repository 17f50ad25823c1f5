package dev.onceguard.autoconfigure;

import dev.onceguard.run.PlainTransactions;
import dev.onceguard.transaction.TemplateTransactions;
import java.util.concurrent.Callable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.ClassUtils;

/** Wires the transactions of unguarded steps, which are needed whether the guard is on or off. */
@Configuration(proxyBeanMethods = false)
class PlainTransactionConfiguration {
    @Bean
    PlainTransactions onceguardPlainTransactions(ConfigurableListableBeanFactory beans) {
        return ClassUtils.isPresent(
                        "org.springframework.transaction.PlatformTransactionManager", beans.getBeanClassLoader())
                ? new TemplateTransactions(beans)
                : Callable::call;
    }
}
