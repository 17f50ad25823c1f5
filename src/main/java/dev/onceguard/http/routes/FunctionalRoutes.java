package dev.onceguard.http.routes;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the routes of a router function from its description. Spring MVC and WebFlux share no type for these, but write them
 * alike: a line {@code predicate -> handler} for each, nested in {@code predicate => { ... }}.
 */
public final class FunctionalRoutes {
    private static final Pattern PATH = Pattern.compile("(?<![^\\s(])/[^\\s)]*");
    private static final Pattern METHOD = Pattern.compile("\\b(GET|POST|PUT|PATCH|DELETE)\\b");
    private static final Pattern STATIC_FILES =
            Pattern.compile(" -> (class path resource|ServletContext resource|file|path|URL) \\[");

    private FunctionalRoutes() {}

    public static Stream<Endpoint> of(@Nullable Object router) {
        if (router == null) {
            return Stream.empty();
        }
        List<Endpoint> found = new ArrayList<>();
        Deque<String> predicates = new ArrayDeque<>();
        for (String line : router.toString().lines().map(String::strip).toList()) {
            if (line.endsWith("=> {")) {
                predicates.addLast(line);
            } else if (line.equals("}")) {
                predicates.pollLast();
            } else if (!line.isEmpty() && !STATIC_FILES.matcher(line).find()) {
                predicates.addLast(line.split(" -> ", 2)[0]);
                found.add(Endpoint.ofRoute(all(METHOD, String.join(" ", predicates)), paths(predicates)));
                predicates.removeLast();
            }
        }
        return found.stream();
    }

    /** The paths of one predicate are alternatives. A route that names none may take any. */
    private static Set<String> paths(Collection<String> predicates) {
        return predicates.stream()
                .map(predicate -> all(PATH, predicate))
                .filter(paths -> !paths.isEmpty())
                .reduce((outer, inner) -> outer.stream()
                        .flatMap(start -> inner.stream().map(end -> start.replaceFirst("/$", "") + end))
                        .collect(Collectors.toSet()))
                .orElse(Set.of(Endpoint.EVERY_PATH));
    }

    private static Set<String> all(Pattern pattern, String text) {
        return pattern.matcher(text).results().map(MatchResult::group).collect(Collectors.toSet());
    }
}
