package dev.onceguard.autoconfigure;

import dev.onceguard.engine.Unguarded;
import dev.onceguard.record.Sender;
import dev.onceguard.webflux.DefaultReactiveGuard;
import dev.onceguard.webflux.ReactiveIdempotencyGuard;
import lombok.extern.apachecommons.CommonsLog;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import reactor.core.publisher.Mono;

/** With the guard off, beans that inject its API still start, and no store is needed. */
@AutoConfiguration
@ConditionalOnProperty(name = "onceguard.enabled", havingValue = "false")
@CommonsLog
public class DisabledAutoConfiguration {
    @Bean
    Unguarded onceguardUnguarded(ConfigurableListableBeanFactory beans) {
        log.warn("onceguard.enabled=false: nothing is guarded, and every duplicate runs. This is for tests only.");
        return new Unguarded(EngineConfiguration.plainTransactions(beans));
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnProperty(name = "onceguard.enabled", havingValue = "false")
    @ConditionalOnClass(name = "reactor.core.publisher.Mono")
    static class Reactive {
        @Bean
        ReactiveIdempotencyGuard onceguardReactiveGuard(Unguarded unguarded) {
            return new DefaultReactiveGuard(unguarded, unguarded, Mono::empty, withLogin -> Mono.just(Sender.NONE));
        }
    }
}
