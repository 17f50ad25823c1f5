package dev.onceguard.web;

import dev.onceguard.http.routes.Demands;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.ServletRegistration;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.PriorityOrdered;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.RequestPath;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerExecutionChain;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.mvc.method.RequestMappingInfoHandlerMapping;
import org.springframework.web.util.ServletRequestPathUtils;

/**
 * Refuses a request that must be guarded and is on its way to something that the guard cannot reach. It is the first handler
 * mapping, since only those see a request as the others will. It serves nothing of its own.
 */
@RequiredArgsConstructor
public final class UnguardedRoutes implements HandlerMapping, PriorityOrdered {
    private final Demands demands;
    private final MvcEndpoints endpoints;
    private final ObjectProvider<HandlerMapping> beans;

    // As they were at the first request.
    private final SingletonSupplier<List<HandlerMapping>> mappings = SingletonSupplier.of(this::others);
    private final SingletonSupplier<Set<String>> servlets = SingletonSupplier.of(this::foreignServlets);

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public @Nullable HandlerExecutionChain getHandler(HttpServletRequest request) throws Exception {
        Demands.Demand demand =
                demand(request, () -> ServletRequestPathUtils.parse(request).pathWithinApplication());
        if (demand == null) {
            return null;
        }
        for (HandlerMapping mapping : mappings.obtain()) {
            boolean actuators = Demands.isActuators(mapping);
            boolean watched = !actuators
                    && mapping instanceof RequestMappingInfoHandlerMapping methods
                    && MvcEndpoints.isIntercepted(methods);
            if (watched && Exchange.of(request) != null) {
                // The filter has found its guarded handler, and no earlier mapping takes it away.
                return null;
            }
            HandlerExecutionChain chain = mapping.getHandler(request);
            if (chain != null) {
                Object handler = chain.getHandler();
                if (actuators
                        || MvcEndpoints.doesNoWork(handler)
                        || (watched && handler instanceof HandlerMethod method && demands.isMetBy(demand, method))) {
                    return null;
                }
                throw demand.unmet(mapping, handler);
            }
        }
        return null;
    }

    /** For the filter: another servlet's requests reach no handler mapping. */
    void checkServlet(HttpServletRequest request) {
        if (!servlets.obtain().isEmpty()) {
            String servlet = request.getHttpServletMapping().getServletName();
            Demands.Demand demand = servlets.obtain().contains(servlet)
                    ? demand(request, () -> RequestPath.parse(request.getRequestURI(), request.getContextPath())
                            .pathWithinApplication())
                    : null;
            if (demand != null) {
                throw demand.unmet("the servlet " + servlet);
            }
        }
    }

    private Demands.@Nullable Demand demand(HttpServletRequest request, Supplier<PathContainer> path) {
        DispatcherType dispatch = request.getDispatcherType();
        return dispatch == DispatcherType.REQUEST || dispatch == DispatcherType.FORWARD
                ? demands.of(request.getMethod(), path, name -> Collections.list(request.getHeaders(name)))
                : null;
    }

    private List<HandlerMapping> others() {
        return beans.orderedStream()
                .filter(mapping -> !(mapping instanceof UnguardedRoutes))
                .toList();
    }

    private Set<String> foreignServlets() {
        return endpoints.foreignServlets().map(ServletRegistration::getName).collect(Collectors.toSet());
    }
}
