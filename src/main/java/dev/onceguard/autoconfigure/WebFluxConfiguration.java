package dev.onceguard.autoconfigure;

import dev.onceguard.CallerResolver;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.engine.Guard;
import dev.onceguard.http.Admission;
import dev.onceguard.http.CallerNames;
import dev.onceguard.http.Senders;
import dev.onceguard.http.routes.Demands;
import dev.onceguard.http.routes.GuardedHandlers;
import dev.onceguard.http.routes.HandlerInspector;
import dev.onceguard.method.PolicyRefusals;
import dev.onceguard.record.Sender;
import dev.onceguard.webflux.BrokenChunks;
import dev.onceguard.webflux.CaptureWebFilter;
import dev.onceguard.webflux.CaptureWebFilter.RecaptureMapping;
import dev.onceguard.webflux.CarriedCaller;
import dev.onceguard.webflux.ContextCallers;
import dev.onceguard.webflux.ExchangeOpener;
import dev.onceguard.webflux.HandlerLookup;
import dev.onceguard.webflux.ReactiveCallerResolver;
import dev.onceguard.webflux.ReactiveRefusalRenderer;
import dev.onceguard.webflux.ReactiveSenders;
import dev.onceguard.webflux.RefusalWriter;
import dev.onceguard.webflux.RequestCopy;
import dev.onceguard.webflux.UnguardedMapping;
import dev.onceguard.webflux.WebFluxHandlerAdapter;
import dev.onceguard.webflux.gateway.IdempotentGatewayFilter;
import java.util.Map;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.http.codec.ServerCodecConfigurer;
import org.springframework.http.server.reactive.HttpHandlerDecoratorFactory;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.web.reactive.DispatcherHandler;
import org.springframework.web.reactive.result.method.RequestMappingInfoHandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.session.CookieWebSessionIdResolver;
import org.springframework.web.server.session.DefaultWebSessionManager;
import org.springframework.web.server.session.WebSessionManager;

/** Wires WebFlux, where the application runs on it. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
class WebFluxConfiguration {
    @Bean
    @ConditionalOnMissingBean
    ReactiveCallerResolver onceguardContextCallers(CallerNames names, ObjectProvider<CallerResolver> blocking) {
        Assert.state(
                blocking.stream().allMatch(CarriedCaller.class::isInstance),
                "A CallerResolver bean has no effect on WebFlux handlers. Define a ReactiveCallerResolver bean.");
        return new ContextCallers(names);
    }

    @Bean
    @ConditionalOnMissingBean
    CallerResolver onceguardCarriedCaller() {
        return new CarriedCaller();
    }

    @Bean
    SmartInitializingSingleton onceguardReactiveCallerCheck(
            OnceguardProperties properties, ReactiveCallerResolver callers) {
        return () -> Assert.state(
                callers instanceof ContextCallers || !properties.caller().isSet(),
                "onceguard.caller.* has no effect beside a ReactiveCallerResolver bean. Remove one of them.");
    }

    @Bean
    Senders onceguardWebFluxSenders(OnceguardProperties properties, ReactiveCallerResolver callers) {
        // No thread belongs to a request here, so none has its tenant.
        return new Senders(properties.keyHeaders(), !(callers instanceof ContextCallers), () -> Sender.NONE);
    }

    @Bean
    ReactiveSenders onceguardReactiveSenders(
            Senders senders, ReactiveCallerResolver callers, ObjectProvider<WebSessionManager> sessions) {
        return new ReactiveSenders(
                senders,
                callers,
                sessions.getIfUnique() instanceof DefaultWebSessionManager manager
                        ? manager.getSessionIdResolver()
                        : new CookieWebSessionIdResolver());
    }

    @Bean
    HandlerLookup onceguardHandlerLookup(
            ObjectProvider<RequestMappingInfoHandlerMapping> mappings, GuardedHandlers handlers) {
        return new HandlerLookup(mappings, handlers);
    }

    @Bean
    RefusalWriter onceguardRefusalWriter(
            ObjectProvider<ReactiveRefusalRenderer> renderers, ObjectProvider<ServerCodecConfigurer> codecs) {
        return new RefusalWriter(renderers, codecs);
    }

    @Bean
    ExchangeOpener onceguardExchanges(
            Guard guard,
            Admission admission,
            OnceguardProperties properties,
            BufferBudget budget,
            PolicyRefusals refusals,
            RefusalWriter writer) {
        return new ExchangeOpener(guard, admission, properties.httpSettings(), budget, refusals, writer);
    }

    @Bean
    CaptureWebFilter onceguardWebFilter(
            OnceguardProperties properties,
            HandlerLookup handlers,
            ExchangeOpener exchanges,
            ObjectProvider<ServerCodecConfigurer> codecs) {
        return new CaptureWebFilter(properties.filterOrder(), handlers, exchanges, codecs);
    }

    @Bean
    RecaptureMapping onceguardRecaptureMapping(CaptureWebFilter filter, ObjectProvider<DispatcherHandler> dispatcher) {
        return new RecaptureMapping(filter, dispatcher);
    }

    @Bean
    UnguardedMapping onceguardUnguardedMapping(Demands demands, ApplicationContext context) {
        boolean gateway = ClassUtils.isPresent(
                "org.springframework.cloud.gateway.filter.GatewayFilter", context.getClassLoader());
        return new UnguardedMapping(demands, context, exchange -> gateway && Gateway.guards(exchange));
    }

    /** Apart, so that an application without Spring Cloud Gateway never loads its classes. */
    private static final class Gateway {
        static boolean guards(ServerWebExchange exchange) {
            Route route = exchange.getAttribute(ServerWebExchangeUtils.GATEWAY_ROUTE_ATTR);
            return route != null && route.getFilters().stream().anyMatch(IdempotentGatewayFilter.class::isInstance);
        }
    }

    @Bean
    @ConditionalOnClass(name = "reactor.netty.http.server.HttpServer")
    static BeanPostProcessor onceguardBrokenChunks() {
        return new BrokenChunks();
    }

    /** Only Servlet containers reuse their requests. */
    @Bean
    @Order(Ordered.LOWEST_PRECEDENCE)
    @ConditionalOnClass(name = "jakarta.servlet.Servlet")
    HttpHandlerDecoratorFactory onceguardRequestCopies() {
        return RequestCopy.forEveryRequest();
    }

    /**
     * Guarded work answers from a thread that is not Tomcat's. If its client has left, Tomcat can hand the response to another
     * connection in the middle of that write, which then breaks or gets this answer's headers. A processor that is never reused cannot.
     */
    @Bean
    static BeanFactoryPostProcessor onceguardTomcatDefaults(ConfigurableEnvironment environment) {
        return beans -> environment
                .getPropertySources()
                .addLast(new MapPropertySource("onceguardTomcatDefaults", Map.of("server.tomcat.processor-cache", 0)));
    }

    @Bean
    @Order(0)
    WebFluxHandlerAdapter onceguardWebFluxHandlerAdapter(
            HandlerInspector inspector,
            ReactiveCallerResolver callers,
            ReactiveSenders senders,
            HandlerLookup handlers) {
        return new WebFluxHandlerAdapter(inspector, callers, senders, handlers);
    }
}
