package dev.onceguard.webflux.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.http.routes.RouteRule;
import dev.onceguard.run.Policy;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.util.UriUtils;

/** The host and the path of a request, in each way that a backend may read them. */
public final class Destination {
    private static final String ATTRIBUTE = Destination.class.getName();
    private static final Pattern PORT = Pattern.compile(":\\d*$");
    private static final Pattern TWO_SLASHES = Pattern.compile("(?i)/(/|%5C)");

    private final ServerHttpRequest request;

    /** In lower case, with no port. */
    final String host;

    /** The path's segments, with its dots resolved. */
    private final List<String> segments;

    /** Each with its spellings, and the normalised one first. */
    private final List<List<PathContainer>> readings = new ArrayList<>(1);

    /** It is worked out once for each request, however many routes and rules ask. */
    @SuppressWarnings("ReferenceEquality") // A request is changed by putting another in its place.
    public static Destination of(ServerWebExchange exchange) {
        Destination known = exchange.getAttribute(ATTRIBUTE);
        if (known == null || known.request != exchange.getRequest()) {
            known = new Destination(exchange.getRequest());
            exchange.getAttributes().put(ATTRIBUTE, known);
        }
        return known;
    }

    private Destination(ServerHttpRequest request) {
        this.request = request;
        PathContainer path = request.getPath().pathWithinApplication();
        List<String> literal = new ArrayList<>();
        List<String> split = new ArrayList<>();
        for (PathContainer.Element element : path.elements()) {
            if (element instanceof PathContainer.PathSegment segment) {
                literal.add(segment.valueToMatch());
                split.addAll(List.of(StringUtils.tokenizeToStringArray(segment.valueToMatch(), "/\\", false, true)));
            }
        }
        host = name(requireNonNullElse(request.getHeaders().getFirst(HttpHeaders.HOST), ""));
        segments = resolved(split);
        readings.add(spellings(segments));
        if (!literal.equals(segments)) {
            readings.add(spellings(literal));
        }
        // A parser of URLs takes //a/orders for the path /orders on the host a.
        if (split.size() > 1 && TWO_SLASHES.matcher(path.value()).lookingAt()) {
            readings.add(spellings(resolved(split.subList(1, split.size()))));
        }
    }

    private static String name(String host) {
        String name = PORT.matcher(host.toLowerCase(Locale.ROOT)).replaceFirst("");
        return name.endsWith(".") ? name.substring(0, name.length() - 1) : name;
    }

    private static List<String> resolved(List<String> segments) {
        Deque<String> left = new ArrayDeque<>();
        for (String name : segments) {
            if (name.equals("..")) {
                left.pollLast();
            } else if (!name.equals(".")) {
                left.addLast(name);
            }
        }
        return List.copyOf(left);
    }

    /** Whether backends commonly take it for a request that the rule covers. */
    boolean isCoveredBy(RouteRule rule) {
        return rule.takesHost(host) && readings.stream().anyMatch(rule::fitsAny);
    }

    /**
     * Whether some backend may. It can take the start of a path for a script, as in {@code
     * /index.php/orders}, and the end for a format, as in {@code /orders.json}. And it can have other names than the rule knows. There only a client's
     * own key is honoured, since that asks for what the rule does.
     */
    boolean mayBeCoveredBy(RouteRule rule) {
        if (!rule.takesHost(host) && rule.policy().keySource() != Policy.KeySource.CLIENT) {
            return false;
        }
        if (readings.stream().anyMatch(rule::namesAny)) {
            return readings.stream().anyMatch(rule::fitsAny);
        }
        return withoutScript()
                .flatMap(path -> Stream.of(path, withoutFormat(path)))
                .anyMatch(path -> rule.fitsAny(spellings(path)));
    }

    /** Whether a rule for this host names the path, and excludes it. */
    boolean isExcludedByAny(List<RouteRule> rules) {
        return rules.stream().anyMatch(rule -> belongsTo(rule) && !isCoveredBy(rule));
    }

    /** A script is the first segment that has a dot. The folders before it may be part of the route. */
    private Stream<List<String>> withoutScript() {
        for (int i = 0; i < segments.size() - 1; i++) {
            if (segments.get(i).contains(".")) {
                List<String> after = segments.subList(i + 1, segments.size());
                return Stream.of(
                        segments,
                        after,
                        Stream.concat(segments.subList(0, i).stream(), after.stream())
                                .toList());
            }
        }
        return Stream.of(segments);
    }

    private static List<String> withoutFormat(List<String> path) {
        List<String> bare = new ArrayList<>(path);
        if (!bare.isEmpty()) {
            bare.add(bare.remove(bare.size() - 1).split("\\.", 2)[0].strip());
        }
        return bare;
    }

    /** Whether the rule's backend is the one to send it to, guarded or not. */
    public boolean belongsTo(RouteRule rule) {
        return rule.takesHost(host) && rule.namesAny(readings.get(0));
    }

    private static List<PathContainer> spellings(List<String> segments) {
        StringBuilder path = new StringBuilder();
        segments.forEach(name -> path.append('/').append(UriUtils.encodePathSegment(name, UTF_8)));
        return List.of(
                PathContainer.parsePath(segments.isEmpty() ? "/" : path.toString()),
                PathContainer.parsePath(path + "/"));
    }
}
