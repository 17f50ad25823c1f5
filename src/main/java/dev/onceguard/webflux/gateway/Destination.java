package dev.onceguard.webflux.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.http.routes.RouteRule;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.util.StringUtils;
import org.springframework.web.util.UriUtils;

/**
 * The host and the path of a request, in each way that a backend may read them.
 *
 * @param readings each with its spellings, and the normalised one first
 */
public record Destination(String host, List<List<PathContainer>> readings) {
    private static final Pattern AFTER_HOST = Pattern.compile("\\.?(:\\d*)?$");
    private static final Pattern TWO_SLASHES = Pattern.compile("(?i)/(/|%5C)");

    public static Destination of(ServerHttpRequest request) {
        PathContainer path = request.getPath().pathWithinApplication();
        List<String> literal = new ArrayList<>();
        List<String> split = new ArrayList<>();
        for (PathContainer.Element element : path.elements()) {
            if (element instanceof PathContainer.PathSegment segment) {
                literal.add(segment.valueToMatch());
                split.addAll(List.of(StringUtils.tokenizeToStringArray(segment.valueToMatch(), "/\\", false, true)));
            }
        }
        // A parser of URLs takes //a/orders for the path /orders on the host a.
        boolean mayNameHost =
                split.size() > 1 && TWO_SLASHES.matcher(path.value()).lookingAt();
        return new Destination(
                hostOf(request),
                Stream.of(resolved(split), literal, resolved(split.subList(mayNameHost ? 1 : 0, split.size())))
                        .distinct()
                        .map(Destination::spellings)
                        .toList());
    }

    /** In lower case, with no port. */
    static String hostOf(ServerHttpRequest request) {
        String host = requireNonNullElse(request.getHeaders().getFirst(HttpHeaders.HOST), "");
        return AFTER_HOST.matcher(host.toLowerCase(Locale.ROOT)).replaceFirst("");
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

    /** A request is guarded if any backend could take it for one that the rule covers. */
    boolean isCoveredBy(RouteRule rule) {
        return rule.takesHost(host) && readings.stream().anyMatch(rule::fitsAny);
    }

    /** Whether the rule's backend is the one to send it to, guarded or not. */
    public boolean belongsTo(RouteRule rule) {
        return rule.takesHost(host) && rule.namesAny(readings.get(0));
    }

    private static List<PathContainer> spellings(List<String> segments) {
        String path = segments.stream()
                .map(name -> UriUtils.encodePathSegment(name, UTF_8))
                .collect(Collectors.joining("/", "/", ""));
        return List.of(PathContainer.parsePath(path), PathContainer.parsePath(path + "/"));
    }
}
