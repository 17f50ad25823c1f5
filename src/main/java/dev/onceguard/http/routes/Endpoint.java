package dev.onceguard.http.routes;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.method.HandlerMethod;

/**
 * Something that answers requests, as start-up sees it.
 *
 * @param name what messages call it
 * @param methods empty for all
 * @param handler null if it is no method
 * @param inReach whether it is a controller's method whose requests the guard sees
 */
public record Endpoint(
        String name,
        Set<String> methods,
        Set<String> patterns,
        @Nullable HandlerMethod handler,
        boolean inReach) {
    static final String EVERY_PATH = "/**";

    /** Lists everything that answers requests on one web stack, whether or not it can be guarded. */
    public interface Source {
        Stream<Endpoint> endpoints();
    }

    /** A handler method. It is watched if the guard sees the requests that its mapping serves. */
    public static Endpoint of(
            Set<RequestMethod> methods, Set<String> patterns, HandlerMethod handler, boolean watched) {
        boolean controller = GuardedHandlers.isController(handler.getBeanType());
        return new Endpoint(
                controller
                        ? ClassUtils.getQualifiedMethodName(handler.getMethod(), handler.getBeanType())
                        : routeName(patterns),
                methods.stream().map(RequestMethod::name).collect(Collectors.toSet()),
                patterns,
                handler,
                controller && watched);
    }

    public static Endpoint ofRoute(Set<String> methods, Set<String> patterns) {
        return new Endpoint(routeName(patterns), methods, patterns, null, false);
    }

    public static Endpoint ofServlet(String name, Set<String> patterns) {
        return new Endpoint("the servlet " + name, Set.of(), patterns, null, false);
    }

    /** A mapping that does not say what it serves may serve anything. */
    public static Endpoint ofUnknownMapping(String name) {
        return new Endpoint(
                "whatever the handler mapping " + name + " serves", Set.of(), Set.of(EVERY_PATH), null, false);
    }

    private static String routeName(Set<String> patterns) {
        return "the route " + String.join(", ", new TreeSet<>(patterns));
    }

    /** The rules, of these in their order, that may be the first to fit some request for it, each with the patterns concerned. */
    Map<RouteRule, Set<String>> coveredBy(List<RouteRule> rules, BiPredicate<String, String> exempt) {
        Map<RouteRule, Set<String>> first = new LinkedHashMap<>();
        for (String method : takes()) {
            for (String pattern : patterns) {
                for (RouteRule rule : exempt.test(method, pattern) ? List.<RouteRule>of() : rules) {
                    if (rule.overlaps(method, pattern)) {
                        first.computeIfAbsent(rule, key -> new TreeSet<>()).add(pattern);
                    }
                    if (rule.fits(method, PathPatterns.sample(pattern))) {
                        break;
                    }
                }
            }
        }
        return first;
    }

    /** Whether the rule fits every path of that pattern. */
    boolean isWhollyUnder(RouteRule rule, String pattern) {
        return takes().stream().anyMatch(method -> rule.fits(method, PathPatterns.sample(pattern)));
    }

    private Collection<String> takes() {
        return methods.isEmpty() ? RouteRule.METHODS : methods;
    }
}
