package dev.onceguard.autoconfigure;

import dev.onceguard.CallerResolver;
import dev.onceguard.FailureClassifier;
import dev.onceguard.autoconfigure.ThreadOrigin.PrincipalCallers;
import dev.onceguard.http.CallerNames;
import dev.onceguard.http.Senders;
import dev.onceguard.method.CallSenders;
import dev.onceguard.method.Tenants;
import dev.onceguard.run.ResultJudge;
import dev.onceguard.webflux.CarriedCaller;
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
    EngineConfiguration.class,
    MethodConfiguration.class,
    StatusConfiguration.class,
    RouteConfiguration.class,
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

    @Bean
    @ConditionalOnMissingBean
    Senders onceguardSenders(OnceguardProperties properties, CallerResolver callers, Tenants tenants) {
        return new Senders(properties.keyHeaders(), !(callers instanceof PrincipalCallers), tenants::current);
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
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static WorkOnExecutors onceguardWorkOnExecutors(ObjectProvider<CallSenders> senders) {
        return new WorkOnExecutors(SingletonSupplier.of(senders::getObject));
    }

    @Bean
    ResultJudge onceguardFailureClassifiers(ObjectProvider<FailureClassifier> classifiers) {
        return new ResultJudge(classifiers.orderedStream().toList());
    }
}
