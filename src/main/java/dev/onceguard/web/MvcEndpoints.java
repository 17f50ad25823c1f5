package dev.onceguard.web;

import dev.onceguard.http.routes.Demands;
import dev.onceguard.http.routes.Endpoint;
import dev.onceguard.http.routes.FunctionalRoutes;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletRegistration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import lombok.RequiredArgsConstructor;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.web.context.WebApplicationContext;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.function.support.RouterFunctionMapping;
import org.springframework.web.servlet.handler.AbstractHandlerMapping;
import org.springframework.web.servlet.handler.AbstractUrlHandlerMapping;
import org.springframework.web.servlet.handler.MappedInterceptor;
import org.springframework.web.servlet.mvc.ParameterizableViewController;
import org.springframework.web.servlet.mvc.method.RequestMappingInfoHandlerMapping;
import org.springframework.web.servlet.resource.DefaultServletHttpRequestHandler;
import org.springframework.web.servlet.resource.ResourceHttpRequestHandler;

/** Everything that answers requests in a Spring MVC application: what each handler mapping serves, and the other servlets. */
@RequiredArgsConstructor
public final class MvcEndpoints implements Endpoint.Source {
    /** A container's own servlets serve files and pages, and H2's console is no part of an API. */
    private static final List<String> CONTAINERS =
            List.of("org.apache.catalina.", "org.apache.jasper.", "org.eclipse.jetty.", "io.undertow.", "org.h2.");

    private final ApplicationContext context;

    @Override
    public Stream<Endpoint> endpoints() {
        return Stream.concat(
                BeanFactoryUtils.beansOfTypeIncludingAncestors(context, HandlerMapping.class).entrySet().stream()
                        .flatMap(bean -> servedBy(bean.getKey(), bean.getValue(), true)),
                otherServlets());
    }

    /** The guard's filter asks only the mappings that are beans, and not those that another delegates to. */
    private static Stream<Endpoint> servedBy(String name, Object mapping, boolean isBean) {
        if (mapping instanceof UnguardedRoutes || Demands.isActuators(mapping)) {
            return Stream.empty();
        }
        if (mapping instanceof RequestMappingInfoHandlerMapping methods) {
            boolean watched = isBean && isIntercepted(methods);
            return methods.getHandlerMethods().entrySet().stream()
                    .map(entry -> Endpoint.of(
                            entry.getKey().getMethodsCondition().getMethods(),
                            entry.getKey().getPatternValues(),
                            entry.getValue(),
                            watched));
        }
        if (mapping instanceof AbstractUrlHandlerMapping urls) {
            return servedBy(urls);
        }
        if (mapping instanceof RouterFunctionMapping functions) {
            return FunctionalRoutes.of(functions.getRouterFunction());
        }
        if (mapping instanceof Iterable<?> delegates) {
            // As Spring Data REST's is.
            return StreamSupport.stream(delegates.spliterator(), false)
                    .flatMap(delegate -> servedBy(name, delegate, false));
        }
        return Stream.of(Endpoint.ofUnknownMapping(name));
    }

    static boolean isIntercepted(AbstractHandlerMapping mapping) {
        HandlerInterceptor[] interceptors = mapping.getAdaptedInterceptors();
        return interceptors != null
                && Stream.of(interceptors)
                        .map(each -> each instanceof MappedInterceptor mapped ? mapped.getInterceptor() : each)
                        .anyMatch(GuardedHandlerInterceptor.class::isInstance);
    }

    private static Stream<Endpoint> servedBy(AbstractUrlHandlerMapping mapping) {
        Map<String, Object> handlers = new HashMap<>(mapping.getHandlerMap());
        handlers.computeIfAbsent("/", path -> mapping.getRootHandler());
        handlers.computeIfAbsent("/**", path -> mapping.getDefaultHandler());
        return handlers.entrySet().stream()
                .filter(entry -> !doesNoWork(entry.getValue()))
                .map(entry -> Endpoint.ofRoute(Set.of(), Set.of(entry.getKey())));
    }

    /** Static files, plain views, Boot's welcome page and a WebSocket's handshake. */
    static boolean doesNoWork(Object handler) {
        String type = handler.getClass().getName();
        return handler instanceof ResourceHttpRequestHandler
                || handler instanceof DefaultServletHttpRequestHandler
                || handler.getClass() == ParameterizableViewController.class
                || (type.startsWith("org.springframework.boot.") && type.contains(".WelcomePage"))
                || type.startsWith("org.springframework.web.socket.server.");
    }

    private Stream<Endpoint> otherServlets() {
        return foreignServlets()
                .map(servlet -> Endpoint.ofServlet(
                        servlet.getName(),
                        servlet.getMappings().stream()
                                .map(MvcEndpoints::pathPattern)
                                .collect(Collectors.toSet())));
    }

    /** Those that do work of the application's outside Spring MVC. */
    Stream<? extends ServletRegistration> foreignServlets() {
        ServletContext container = context instanceof WebApplicationContext web ? web.getServletContext() : null;
        return container == null
                ? Stream.empty()
                : container.getServletRegistrations().values().stream()
                        .filter(servlet -> !isOwnDispatcher(servlet)
                                && CONTAINERS.stream().noneMatch(String.valueOf(servlet.getClassName())::startsWith));
    }

    /** A dispatcher that is no bean has a context of its own, and so other mappings. */
    private boolean isOwnDispatcher(ServletRegistration servlet) {
        return context.getBeansOfType(ServletRegistrationBean.class).values().stream()
                        .anyMatch(registration -> registration.getServletName().equals(servlet.getName())
                                && context.getBeansOfType(DispatcherServlet.class)
                                        .containsValue(registration.getServlet()))
                || (context.containsBean(servlet.getName())
                        && context.isTypeMatch(servlet.getName(), DispatcherServlet.class));
    }

    private static String pathPattern(String servletMapping) {
        if (servletMapping.equals("/") || servletMapping.startsWith("*.")) {
            return "/**";
        }
        return servletMapping.endsWith("/*") ? servletMapping + "*" : servletMapping;
    }
}
