package dev.onceguard.autoconfigure;

import dev.onceguard.CallerResolver;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.engine.Guard;
import dev.onceguard.http.Admission;
import dev.onceguard.http.Senders;
import dev.onceguard.http.routes.Demands;
import dev.onceguard.http.routes.GuardedHandlers;
import dev.onceguard.http.routes.HandlerInspector;
import dev.onceguard.method.CallSenders;
import dev.onceguard.method.PolicyRefusals;
import dev.onceguard.method.finishing.Resumables;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.web.CaptureFilter;
import dev.onceguard.web.GuardedHandlerInterceptor;
import dev.onceguard.web.GuardedRoutes;
import dev.onceguard.web.HandlerMethodAdapter;
import dev.onceguard.web.MvcEndpoints;
import dev.onceguard.web.RefusalRenderer;
import dev.onceguard.web.RefusalResolver;
import dev.onceguard.web.UnguardedRoutes;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.config.annotation.DelegatingWebMvcConfiguration;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.handler.MappedInterceptor;
import org.springframework.web.servlet.mvc.method.RequestMappingInfoHandlerMapping;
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

    @Bean
    UnguardedRoutes onceguardUnguardedRoutes(
            Demands demands, ApplicationContext context, ObjectProvider<HandlerMapping> mappings) {
        return new UnguardedRoutes(demands, new MvcEndpoints(context), mappings);
    }

    @Bean
    GuardedRoutes onceguardGuardedRoutes(
            OnceguardProperties properties,
            ObjectProvider<RequestMappingInfoHandlerMapping> mappings,
            GuardedHandlers handlers) {
        return new GuardedRoutes(mappings, handlers, properties.filterOrder() == Ordered.LOWEST_PRECEDENCE);
    }

    /** A plain filter bean, since Boot puts those after registration beans of the same order. */
    @Bean
    CaptureFilter onceguardFilter(
            OnceguardProperties properties,
            GuardedRoutes routes,
            UnguardedRoutes unguarded,
            BufferBudget budget,
            RefusalResolver refusals) {
        return new CaptureFilter(
                properties.filterOrder(), routes, unguarded, budget, properties.httpSettings(), refusals);
    }

    @Bean
    @Order(0)
    HandlerMethodAdapter onceguardHandlerMethodAdapter(
            Guard guard,
            HandlerInspector inspector,
            CallerResolver callers,
            Senders senders,
            CallSenders calls,
            GuardedRoutes routes,
            Admission admission,
            PolicyRefusals refusals,
            OnceguardProperties properties,
            Resumables resumables) {
        return new HandlerMethodAdapter(
                guard,
                inspector,
                callers,
                senders,
                ThreadOrigin::current,
                calls,
                routes,
                admission,
                refusals,
                properties.httpSettings(),
                resumables);
    }

    @Bean
    GuardedHandlerInterceptor onceguardHandlerInterceptor(
            GuardedHandlers handlers,
            Admission admission,
            ObjectProvider<RequestMappingHandlerAdapter> adapters,
            GuardEvents events) {
        return new GuardedHandlerInterceptor(handlers, admission, adapters, events);
    }

    /** Last, so that the application's own interceptors turn a request away before its body is read. */
    @Bean
    WebMvcConfigurer onceguardMvcConfigurer(GuardedHandlerInterceptor interceptor) {
        return new WebMvcConfigurer() {
            @Override
            public void addInterceptors(InterceptorRegistry registry) {
                registry.addInterceptor(interceptor).order(Ordered.LOWEST_PRECEDENCE);
            }
        };
    }

    /** An application that extends WebMvcConfigurationSupport itself has turned configurers off. */
    @Bean
    @ConditionalOnMissingBean(DelegatingWebMvcConfiguration.class)
    MappedInterceptor onceguardMappedInterceptor(GuardedHandlerInterceptor interceptor) {
        return new MappedInterceptor(null, interceptor);
    }
}
