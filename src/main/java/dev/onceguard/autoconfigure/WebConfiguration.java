package dev.onceguard.autoconfigure;

import dev.onceguard.CallerResolver;
import dev.onceguard.core.Guard;
import dev.onceguard.core.Judge;
import dev.onceguard.core.Outcomes;
import dev.onceguard.method.Expressions;
import dev.onceguard.method.GuardedMethods;
import dev.onceguard.web.CaptureFilter;
import dev.onceguard.web.HandlerEntrance;
import dev.onceguard.web.HandlerWatch;
import dev.onceguard.web.OpenApiNotes;
import dev.onceguard.web.RefusalRenderer;
import dev.onceguard.web.RefusalResolver;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.web.servlet.config.annotation.DelegatingWebMvcConfiguration;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.handler.MappedInterceptor;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;

/** Wires Spring MVC, where the application has it. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
@ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
class WebConfiguration {
    @Bean
    RefusalResolver onceguardRefusalResolver(
            ObjectProvider<RefusalRenderer> renderers, ObjectProvider<RequestMappingHandlerAdapter> adapters) {
        return new RefusalResolver(renderers, adapters);
    }

    /** A plain filter bean, since Boot puts those after registration beans of the same order. */
    @Bean
    CaptureFilter onceguardFilter(OnceguardProperties properties, RefusalResolver refusals) {
        return new CaptureFilter(properties.webSettings(), refusals);
    }

    @Bean
    @Order(0)
    HandlerEntrance onceguardHandlerEntrance(
            Guard guard, Judge judge, Expressions expressions, CallerResolver callers, OnceguardProperties properties) {
        return new HandlerEntrance(guard, judge, expressions, callers, properties.webSettings());
    }

    @Bean
    HandlerWatch onceguardHandlerWatch(GuardedMethods methods, OnceguardProperties properties, Outcomes outcomes) {
        return new HandlerWatch(methods, properties.webSettings(), outcomes);
    }

    /** Last, so that the application's own interceptors turn a request away before its body is read. */
    @Bean
    WebMvcConfigurer onceguardMvcConfigurer(HandlerWatch watch) {
        return new WebMvcConfigurer() {
            @Override
            public void addInterceptors(InterceptorRegistry registry) {
                registry.addInterceptor(watch).order(Ordered.LOWEST_PRECEDENCE);
            }
        };
    }

    /** An application that extends WebMvcConfigurationSupport itself has turned configurers off. */
    @Bean
    @ConditionalOnMissingBean(DelegatingWebMvcConfiguration.class)
    MappedInterceptor onceguardMappedInterceptor(HandlerWatch watch) {
        return new MappedInterceptor(null, watch);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(name = "org.springdoc.core.customizers.GlobalOperationCustomizer")
    static class Springdoc {
        @Bean
        OpenApiNotes onceguardOpenApiNotes() {
            return new OpenApiNotes();
        }
    }
}
