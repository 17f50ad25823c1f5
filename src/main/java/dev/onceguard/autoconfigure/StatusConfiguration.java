package dev.onceguard.autoconfigure;

import static java.util.Objects.requireNonNull;

import dev.onceguard.CallerResolver;
import dev.onceguard.Operations;
import dev.onceguard.engine.Inquiries;
import dev.onceguard.http.DefaultOperations;
import dev.onceguard.http.Senders;
import dev.onceguard.http.StatusRoute;
import dev.onceguard.http.routes.StatusNotes;
import dev.onceguard.run.BusinessTypes;
import dev.onceguard.run.KnownTypes;
import dev.onceguard.web.MvcStatusRoute;
import dev.onceguard.webflux.ReactiveCallerResolver;
import dev.onceguard.webflux.ReactiveSenders;
import dev.onceguard.webflux.ReactiveStatusRoute;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Wires the bean {@code Operations}, and its route on either web stack. */
@Configuration(proxyBeanMethods = false)
class StatusConfiguration {
    private static final String HAS_PATH = "!'${onceguard.status-path:}'.isBlank()";

    @Bean
    Operations onceguardOperations(Inquiries inquiries, BusinessTypes types, KnownTypes known) {
        return new DefaultOperations(inquiries, types, known);
    }

    @Bean
    @ConditionalOnWebApplication
    StatusRoute onceguardStatusRoute(Inquiries inquiries, KnownTypes known, OnceguardProperties properties) {
        return new StatusRoute(inquiries, known, properties.httpSettings());
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnExpression(HAS_PATH)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
    static class Mvc {
        @Bean
        org.springframework.web.servlet.function.RouterFunction<?> onceguardStatusRoutes(
                StatusRoute route, CallerResolver callers, Senders senders, OnceguardProperties properties) {
            return MvcStatusRoute.at(
                    requireNonNull(properties.statusPath()), route, callers, senders, ThreadOrigin::current);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnExpression(HAS_PATH)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static class WebFlux {
        @Bean
        org.springframework.web.reactive.function.server.RouterFunction<?> onceguardStatusRoutes(
                StatusRoute route,
                ReactiveCallerResolver callers,
                ReactiveSenders senders,
                ObjectProvider<ReactiveStatusRoute.Readers> readers,
                OnceguardProperties properties) {
            return ReactiveStatusRoute.at(
                    requireNonNull(properties.statusPath()),
                    route,
                    callers,
                    readers.getIfAvailable(() -> new ReactiveStatusRoute.Readers(senders)));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnExpression(HAS_PATH)
    @ConditionalOnWebApplication
    @ConditionalOnClass(name = "org.springdoc.core.customizers.GlobalOpenApiCustomizer")
    static class Springdoc {
        @Bean
        StatusNotes onceguardStatusNotes(OnceguardProperties properties, KnownTypes known) {
            return new StatusNotes(
                    requireNonNull(properties.statusPath()),
                    properties.keyHeaders().get(0),
                    known);
        }
    }
}
