package dev.onceguard.autoconfigure;

import dev.onceguard.http.Admission;
import dev.onceguard.http.routes.Demands;
import dev.onceguard.http.routes.Endpoint;
import dev.onceguard.http.routes.GuardedHandlers;
import dev.onceguard.http.routes.HandlerInspector;
import dev.onceguard.http.routes.OpenApiNotes;
import dev.onceguard.http.routes.RouteReport;
import dev.onceguard.http.routes.RouteRule;
import dev.onceguard.method.Expressions;
import dev.onceguard.method.GuardInterceptor;
import dev.onceguard.method.IdempotentAdvisor;
import dev.onceguard.method.MethodRegistry;
import dev.onceguard.method.StartupChecks;
import dev.onceguard.run.BusinessTypes;
import dev.onceguard.run.ResultJudge;
import dev.onceguard.web.MvcEndpoints;
import dev.onceguard.webflux.WebFluxEndpoints;
import java.util.List;
import java.util.function.UnaryOperator;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;

/** Wires the rules and the annotated classes of a web application, on either stack. */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
@ConditionalOnWebApplication
class RouteConfiguration {
    /** In the stand-alone gateway the rules are its filter's, and cover no handler. */
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    @ConditionalOnMissingBean(type = "dev.onceguard.webflux.gateway.IdempotentGatewayFilter")
    List<RouteRule> onceguardRules(Environment environment) {
        return RouteRule.configured(environment, UnaryOperator.identity());
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    GuardedHandlers onceguardHandlers(
            MethodRegistry methods,
            List<RouteRule> rules,
            Environment environment,
            ObjectProvider<GuardInterceptor> interceptor) {
        return new GuardedHandlers(methods, rules, environment, interceptor::getObject);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    IdempotentAdvisor.Unannotated onceguardCoveredHandlers(GuardedHandlers handlers) {
        return handlers::needsProxy;
    }

    @Bean
    HandlerInspector onceguardHandlerInspector(Admission admission, Expressions expressions, ResultJudge classifiers) {
        return new HandlerInspector(admission, expressions, classifiers);
    }

    @Bean
    Demands onceguardDemands(GuardedHandlers handlers, Admission admission, OnceguardProperties properties) {
        return new Demands(handlers, admission, properties.statusPath());
    }

    @Bean
    Admission onceguardAdmission(OnceguardProperties properties) {
        return new Admission(properties.httpSettings());
    }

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

    @Bean
    StartupChecks.Covered onceguardCoveredEndpoints(GuardedHandlers handlers, ObjectProvider<Endpoint.Source> sources) {
        return work -> handlers.isCovered(work, sources.stream().flatMap(Endpoint.Source::endpoints));
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication
    @ConditionalOnClass(name = "org.springdoc.core.customizers.GlobalOperationCustomizer")
    static class Springdoc {
        @Bean
        OpenApiNotes onceguardOpenApiNotes(GuardedHandlers handlers, OnceguardProperties properties) {
            return new OpenApiNotes(handlers, properties.keyHeaders().get(0));
        }
    }
}
