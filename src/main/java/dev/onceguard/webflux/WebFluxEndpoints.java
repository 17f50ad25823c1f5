package dev.onceguard.webflux;

import dev.onceguard.http.routes.Demands;
import dev.onceguard.http.routes.Endpoint;
import dev.onceguard.http.routes.FunctionalRoutes;
import dev.onceguard.webflux.CaptureWebFilter.RecaptureMapping;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.reactive.config.WebFluxConfigurationSupport;
import org.springframework.web.reactive.function.server.support.RouterFunctionMapping;
import org.springframework.web.reactive.handler.AbstractUrlHandlerMapping;
import org.springframework.web.reactive.resource.ResourceWebHandler;
import org.springframework.web.reactive.result.method.RequestMappingInfoHandlerMapping;
import org.springframework.web.reactive.socket.WebSocketHandler;
import org.springframework.web.util.pattern.PathPattern;

/** Everything that answers requests in a WebFlux application: what each handler mapping serves. */
@RequiredArgsConstructor
public final class WebFluxEndpoints implements Endpoint.Source {
    private final ListableBeanFactory beans;

    @Override
    public Stream<Endpoint> endpoints() {
        return BeanFactoryUtils.beansOfTypeIncludingAncestors(beans, HandlerMapping.class).entrySet().stream()
                .filter(bean -> !isOurs(bean.getValue()) && !isExempt(bean.getKey(), bean.getValue()))
                .flatMap(bean -> servedBy(bean.getKey(), bean.getValue()));
    }

    static boolean isOurs(HandlerMapping mapping) {
        return mapping instanceof RecaptureMapping || mapping instanceof UnguardedMapping;
    }

    /** Actuator's, and that of Boot's welcome page. */
    static boolean isExempt(String name, HandlerMapping mapping) {
        return Demands.isActuators(mapping) || name.equals("welcomePageRouterFunctionMapping");
    }

    private static Stream<Endpoint> servedBy(String name, HandlerMapping mapping) {
        if (mapping instanceof RequestMappingInfoHandlerMapping methods) {
            return methods.getHandlerMethods().entrySet().stream()
                    .map(entry -> Endpoint.of(
                            entry.getKey().getMethodsCondition().getMethods(),
                            entry.getKey().getPatternsCondition().getPatterns().stream()
                                    .map(PathPattern::getPatternString)
                                    .collect(Collectors.toSet()),
                            entry.getValue(),
                            true));
        }
        if (mapping instanceof AbstractUrlHandlerMapping urls) {
            return urls.getHandlerMap().entrySet().stream()
                    .filter(entry -> !doesNoWork(entry.getValue()))
                    .map(entry ->
                            Endpoint.ofRoute(Set.of(), Set.of(entry.getKey().getPatternString())));
        }
        if (mapping instanceof RouterFunctionMapping functions) {
            return FunctionalRoutes.of(functions.getRouterFunction());
        }
        // Spring puts an empty mapping in the place of one for static files, if there are none.
        return mapping.getClass().getEnclosingClass() == WebFluxConfigurationSupport.class
                ? Stream.empty()
                : Stream.of(Endpoint.ofUnknownMapping(name));
    }

    /** Static files, and a WebSocket's handshake. */
    static boolean doesNoWork(Object handler) {
        return handler instanceof ResourceWebHandler || handler instanceof WebSocketHandler;
    }
}
