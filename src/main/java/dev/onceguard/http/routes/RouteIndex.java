package dev.onceguard.http.routes;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.util.pattern.PathPattern;

/** Says by its method and path alone whether a request is on its way to a guarded handler. Both web stacks' filters ask here. */
public final class RouteIndex {
    /** A handler, and the requests that it may take. No methods stand for all. */
    public record Route(Set<PathPattern> patterns, Set<RequestMethod> methods, HandlerMethod handler) {
        boolean matches(PathContainer path) {
            return patterns.stream().anyMatch(pattern -> pattern.matches(path));
        }

        boolean takes(@Nullable RequestMethod method) {
            return methods.isEmpty()
                    || methods.contains(method)
                    || (method == RequestMethod.HEAD && takes(RequestMethod.GET));
        }
    }

    /** Where a request leads. */
    public enum Reach {
        GUARDED,
        UNGUARDED,
        /** No route fits, or routes of both kinds do. Only Spring's own lookup can tell. */
        OPEN
    }

    private final List<Route> routes;
    private final GuardedHandlers handlers;
    private final Set<RequestMethod> guardedMethods;

    /** For a path with no variable, its routes are found ahead. */
    private final Map<String, List<Route>> byPath;

    public RouteIndex(List<Route> routes, GuardedHandlers handlers) {
        this.routes = routes;
        this.handlers = handlers;
        this.guardedMethods = Stream.of(RequestMethod.values())
                .filter(method -> routes.stream()
                        .anyMatch(route -> route.takes(method) && handlers.mayGuard(route.handler(), method.name())))
                .collect(Collectors.toSet());
        this.byPath = routes.stream()
                .flatMap(route -> route.patterns().stream())
                .filter(pattern -> !pattern.hasPatternSyntax())
                .map(PathPattern::getPatternString)
                .distinct()
                .collect(Collectors.toMap(path -> path, path -> matching(PathContainer.parsePath(path))));
    }

    /** Whether a request with this method is guarded on any path. */
    public boolean mayGuard(String httpMethod) {
        RequestMethod method = RequestMethod.resolve(httpMethod);
        return method == null || guardedMethods.contains(method);
    }

    public Reach reach(String httpMethod, PathContainer path) {
        RequestMethod method = RequestMethod.resolve(httpMethod);
        List<Route> known = byPath.get(path.value());
        boolean guarded = false;
        boolean unguarded = false;
        for (Route route : known != null ? known : matching(path)) {
            if (route.takes(method)) {
                boolean covered = handlers.find(route.handler(), httpMethod, () -> path) != null;
                guarded |= covered;
                unguarded |= !covered;
            }
        }
        if (guarded == unguarded) {
            return Reach.OPEN;
        }
        return guarded ? Reach.GUARDED : Reach.UNGUARDED;
    }

    private List<Route> matching(PathContainer path) {
        return routes.stream().filter(route -> route.matches(path)).toList();
    }
}
