package dev.onceguard.web;

import dev.onceguard.http.routes.GuardedHandlers;
import dev.onceguard.http.routes.RouteIndex;
import dev.onceguard.record.Sender;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.http.server.PathContainer;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerExecutionChain;
import org.springframework.web.servlet.mvc.method.RequestMappingInfoHandlerMapping;
import org.springframework.web.util.ServletRequestPathUtils;

/**
 * Tells the filter, before Spring MVC has chosen a handler, whether a request is on its way to a guarded one. Most requests
 * are decided by their method and path. Only where those leave it open is Spring asked, which then looks the handler up twice.
 */
@RequiredArgsConstructor
public final class GuardedRoutes {
    private final ObjectProvider<RequestMappingInfoHandlerMapping> mappings;
    private final GuardedHandlers handlers;

    /** The mappings as they were at the first request. */
    private final SingletonSupplier<RouteIndex> index = SingletonSupplier.of(this::index);

    /** Whether no filter comes after ours, and so none can change the path. */
    private final boolean pathIsFinal;

    boolean mayReach(HttpServletRequest request) {
        if (pathIsFinal && request.getMethod().equals("GET") && !index.obtain().mayGuard("GET")) {
            return false;
        }
        try {
            PathContainer path = ServletRequestPathUtils.parse(request).pathWithinApplication();
            RouteIndex.Reach reach = index.obtain().reach(request.getMethod(), path);
            return reach == RouteIndex.Reach.OPEN ? askSpring(request, path) : reach == RouteIndex.Reach.GUARDED;
        } catch (Exception unmappable) {
            // Spring MVC will answer it with an error, unless a later filter mends it.
            return !pathIsFinal;
        }
    }

    Sender choiceOf(HandlerMethod handler) {
        return index.obtain().choiceOf(handler);
    }

    private boolean askSpring(HttpServletRequest request, PathContainer path) throws Exception {
        HttpServletRequest trial = new TrialRequestWrapper(request);
        ServletRequestPathUtils.parseAndCache(trial);
        for (RequestMappingInfoHandlerMapping mapping : mappings.orderedStream().toList()) {
            HandlerExecutionChain chain = mapping.getHandler(trial);
            if (chain != null) {
                return chain.getHandler() instanceof HandlerMethod handler
                        && handlers.find(handler, request.getMethod(), () -> path) != null;
            }
        }
        return !pathIsFinal;
    }

    private RouteIndex index() {
        List<RouteIndex.Route> routes = new ArrayList<>();
        mappings.forEach(mapping -> mapping.getHandlerMethods().forEach((info, handler) -> {
            var patterns = info.getPathPatternsCondition();
            routes.add(new RouteIndex.Route(
                    patterns == null ? Set.of() : patterns.getPatterns(),
                    info.getMethodsCondition().getMethods(),
                    handler,
                    List.of(
                            info.getHeadersCondition().getExpressions(),
                            info.getConsumesCondition().getExpressions(),
                            info.getProducesCondition().getExpressions()),
                    info.getCustomCondition() != null));
        }));
        return new RouteIndex(routes, handlers);
    }

    /** Keeps the attributes that a lookup sets from the application. */
    private static final class TrialRequestWrapper extends HttpServletRequestWrapper {
        private final Map<String, @Nullable Object> changed = new HashMap<>();

        TrialRequestWrapper(HttpServletRequest request) {
            super(request);
        }

        @Override
        public @Nullable Object getAttribute(String name) {
            return changed.containsKey(name) ? changed.get(name) : super.getAttribute(name);
        }

        @Override
        public void setAttribute(String name, @Nullable Object value) {
            changed.put(name, value);
        }

        @Override
        public void removeAttribute(String name) {
            changed.put(name, null);
        }
    }
}
