package dev.onceguard.http.routes;

import dev.onceguard.record.Sender;
import dev.onceguard.run.WorkMethod;
import java.lang.reflect.AnnotatedElement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.http.server.PathContainer;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.util.pattern.PathPattern;

/** Says by its method and path alone whether a request is on its way to a guarded handler. Both web stacks' filters ask here. */
public final class RouteIndex {
    /**
     * A handler, and the requests that it may take. No methods stand for all.
     *
     * @param conditions the mapping's expressions on headers, and on the types that it consumes and produces
     * @param custom whether it has a condition of the application's own, which may go by any header
     */
    public record Route(
            Set<PathPattern> patterns,
            Set<RequestMethod> methods,
            HandlerMethod handler,
            List<Set<?>> conditions,
            boolean custom) {
        /** What chooses it among the handlers of its path. The texts are a stored format. */
        List<String> choice() {
            List<String> texts = new ArrayList<>();
            conditions.forEach(kind ->
                    texts.add(kind.stream().map(Object::toString).sorted().collect(Collectors.joining(","))));
            for (AnnotatedElement mapped : List.of(handler.getBeanType(), handler.getMethod())) {
                // By its name, since Spring 6 has no versions.
                MergedAnnotation<?> mapping = MergedAnnotations.from(mapped, SearchStrategy.TYPE_HIERARCHY)
                        .get(RequestMapping.class);
                texts.add(mapping.getValue("version", String.class).orElse(""));
            }
            texts.add(
                    custom
                            ? handler.getBeanType().getSimpleName() + "."
                                    + handler.getMethod().getName()
                            : "");
            return texts;
        }

        /** Routes with no patterns are matched in some other way. */
        boolean overlaps(Route other) {
            return Stream.of(RequestMethod.values()).anyMatch(method -> takes(method) && other.takes(method))
                    && (patterns.isEmpty()
                            || patterns.stream().anyMatch(own -> other.patterns.stream()
                                    .anyMatch(others ->
                                            PathPatterns.overlap(own.getPatternString(), others.getPatternString()))));
        }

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

    private final Map<WorkMethod, Sender> choices = new ConcurrentHashMap<>();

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

    /**
     * The part of a sender that tells this handler from another of its method and path, since headers are in no fingerprint. It
     * goes by what the mapping demands of them, so it is the same on each retry that comes here. With no such rival there is none.
     */
    public Sender choiceOf(HandlerMethod handler) {
        return choices.computeIfAbsent(workOf(handler), work -> routes.stream()
                .filter(own -> workOf(own.handler()).equals(work) && hasRival(own))
                .map(Route::choice)
                .min(Comparator.comparing(List::toString))
                .map(choice -> Sender.NONE.with(Sender.Part.HANDLER, choice))
                .orElse(Sender.NONE));
    }

    private boolean hasRival(Route own) {
        return routes.stream()
                .anyMatch(other -> own.overlaps(other) && !own.choice().equals(other.choice()));
    }

    private static WorkMethod workOf(HandlerMethod handler) {
        return new WorkMethod(handler.getMethod(), handler.getBeanType());
    }

    private List<Route> matching(PathContainer path) {
        return routes.stream().filter(route -> route.matches(path)).toList();
    }
}
