package dev.onceguard.http.routes;

import dev.onceguard.http.Admission;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.web.method.HandlerMethod;

/** Says which requests must not pass unguarded, whatever answers them. Start-up cannot tell that for every route. */
@RequiredArgsConstructor
public final class Demands {
    private static final Set<String> STATUS_METHODS = Set.of("GET", "HEAD", "DELETE");

    private final GuardedHandlers handlers;
    private final Admission admission;
    private final @Nullable String statusPath;

    /** A request that a rule covers, and that has a key or needs one. */
    public record Demand(RouteRule rule, String method, PathContainer path) {
        public IllegalStateException unmet(Object mapping, Object handler) {
            return unmet(
                    handler instanceof HandlerMethod
                            ? handler.toString()
                            : mapping.getClass().getName());
        }

        /** It is the application that needs mending, so this is no refusal that a client could act on. */
        public IllegalStateException unmet(String by) {
            return new IllegalStateException(rule.name() + " covers a " + method + " that is answered by " + by
                    + ", which the guard cannot reach. The request is refused. Move its work to a controller's method that"
                    + " returns a whole value, or leave its path out with " + rule.name() + ".exclude");
        }
    }

    /** Actuator's endpoints are the operator's, and no part of an application's API. */
    public static boolean isActuators(Object mapping) {
        String type = mapping.getClass().getName();
        return type.startsWith("org.springframework.boot.") && type.contains(".actuate.");
    }

    /** Returns null if the request may run unguarded. */
    public @Nullable Demand of(String method, Supplier<PathContainer> path, Function<String, List<String>> headers) {
        if (handlers.rules.stream().noneMatch(rule -> rule.takes(method))) {
            return null;
        }
        PathContainer parsed = path.get();
        return handlers.rules.stream()
                .filter(rule -> rule.fits(method, parsed))
                .findFirst()
                .filter(rule -> admission.demandsGuard(rule.policy(), headers))
                .filter(rule -> !isStatus(method, parsed.value()))
                .map(rule -> new Demand(rule, method, parsed))
                .orElse(null);
    }

    /** Whether the handler may have the request, given that the guard sees the requests of its mapping. */
    public boolean isMetBy(Demand demand, HandlerMethod handler) {
        return GuardedHandlers.isExempt(handler.getBeanType())
                || handlers.find(handler, demand.method(), demand::path) != null;
    }

    /** Whether it is Onceguard's own route, on which a key is asked about and not used. It takes a path or a pattern. */
    boolean isStatus(String method, String path) {
        return statusPath != null
                && STATUS_METHODS.contains(method)
                && path.startsWith(statusPath + "/")
                && path.lastIndexOf('/') == statusPath.length();
    }
}
