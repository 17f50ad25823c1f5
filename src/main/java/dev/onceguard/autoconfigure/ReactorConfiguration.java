package dev.onceguard.autoconfigure;

import dev.onceguard.CallerResolver;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.TokenGenerator;
import dev.onceguard.engine.Guard;
import dev.onceguard.method.BeanMethodAdapter;
import dev.onceguard.method.CallSenders;
import dev.onceguard.method.PolicyRefusals;
import dev.onceguard.record.Sender;
import dev.onceguard.run.HandedCaller;
import dev.onceguard.webflux.DefaultReactiveGuard;
import dev.onceguard.webflux.MonoMethodAdapter;
import dev.onceguard.webflux.MonoMethodAdapter.SenderOfCall;
import dev.onceguard.webflux.ReactiveCallerResolver;
import dev.onceguard.webflux.ReactiveIdempotencyGuard;
import dev.onceguard.webflux.ThreadCallers;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.annotation.Order;
import reactor.core.publisher.Mono;

/** Wires methods that return a Mono or suspend, in any application that has Reactor. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "reactor.core.publisher.Mono")
class ReactorConfiguration {
    @Bean
    @ConditionalOnMissingBean
    ReactiveCallerResolver onceguardThreadCallers(CallerResolver callers) {
        return new ThreadCallers(HandedCaller.before(callers));
    }

    /** Outside WebFlux. A guarded handler of Spring MVC leaves its sender in the Reactor context, as it does its caller. */
    @Bean
    @ConditionalOnMissingBean
    SenderOfCall onceguardThreadSenders(CallSenders senders) {
        return withLogin -> {
            Sender ofThread = senders.current(withLogin);
            return Mono.deferContextual(context -> Mono.just(context.<Sender>getOrEmpty(Sender.class)
                    .map(handlers -> withLogin ? handlers : handlers.without(Sender.Part.LOGIN))
                    .orElse(ofThread)));
        };
    }

    @Bean
    @Order(1)
    MonoMethodAdapter onceguardMonoMethodAdapter(
            BeanMethodAdapter values,
            Guard guard,
            ReactiveCallerResolver callers,
            SenderOfCall senders,
            PolicyRefusals refusals) {
        return new MonoMethodAdapter(values, guard, callers, senders, refusals);
    }

    @Bean
    ReactiveIdempotencyGuard onceguardReactiveGuard(
            IdempotencyGuard guard, TokenGenerator tokens, ReactiveCallerResolver callers, SenderOfCall senders) {
        return new DefaultReactiveGuard(guard, tokens, callers, senders);
    }
}
