package dev.onceguard.autoconfigure;

import dev.onceguard.http.routes.Demands;
import dev.onceguard.http.routes.Endpoint;
import dev.onceguard.http.routes.GuardedHandlers;
import dev.onceguard.http.routes.RouteReport;
import dev.onceguard.method.GuardInterceptor;
import dev.onceguard.run.BusinessTypes;
import dev.onceguard.web.MvcEndpoints;
import dev.onceguard.webflux.WebFluxEndpoints;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Wires what start-up says of rules and annotated classes, on either stack. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication
class RouteReportConfiguration {
    /** In the stand-alone gateway the rules are its filter's, and cover no handler. */
    @Bean
    @ConditionalOnMissingBean(type = "dev.onceguard.webflux.gateway.IdempotentGatewayFilter")
    RouteReport onceguardRouteReport(
            GuardedHandlers handlers,
            Demands demands,
            GuardInterceptor interceptor,
            BusinessTypes types,
            ConfigurableListableBeanFactory beans,
            ObjectProvider<Endpoint.Source> sources) {
        return new RouteReport(handlers, demands, interceptor, types, beans, () -> sources.stream()
                .flatMap(Endpoint.Source::endpoints));
    }

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
    Endpoint.Source onceguardMvcEndpoints(ApplicationContext context) {
        return new MvcEndpoints(context);
    }

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    Endpoint.Source onceguardWebFluxEndpoints(ApplicationContext context) {
        return new WebFluxEndpoints(context);
    }
}
