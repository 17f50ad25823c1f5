package dev.onceguard.http.routes;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.Idempotent;
import dev.onceguard.method.Policies;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Statuses;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.core.Conventions;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.env.Environment;
import org.springframework.http.server.PathContainer;
import org.springframework.util.Assert;
import org.springframework.util.PatternMatchUtils;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/**
 * Guards the requests that have one of its methods and paths.
 *
 * @param name what messages call it
 * @param annotation its attributes
 * @param credentials null unless it names them
 */
public record RouteRule(
        String name,
        List<PathPattern> paths,
        List<PathPattern> exclude,
        Set<String> methods,
        Idempotent annotation,
        Policy policy,
        Statuses releaseFor,
        @Nullable List<String> credentials,
        List<String> hosts,
        @Nullable String upstream) {
    static final List<String> METHODS = List.of("GET", "POST", "PUT", "PATCH", "DELETE");

    /** The rules of {@code onceguard.routes}. One that is wrong, or has a property that no rule has, stops start-up. */
    public static List<RouteRule> configured(Environment environment, UnaryOperator<RouteSettings> defaults) {
        List<RouteSettings> all = Binder.get(environment)
                .bind(
                        "onceguard.routes",
                        Bindable.listOf(RouteSettings.class),
                        new NoUnboundElementsBindHandler(BindHandler.DEFAULT))
                .orElseGet(List::of);
        return IntStream.range(0, all.size())
                .mapToObj(i -> of("onceguard.routes[" + i + "]", defaults.apply(all.get(i))))
                .toList();
    }

    /** The rule of a gateway that has none: each POST and PATCH that has a key. */
    public static RouteRule forEveryKey(String type) {
        return of(
                type,
                new Binder(new MapConfigurationPropertySource(
                                Map.of("rule.type", type, "rule.paths", "/**", "rule.required", false)))
                        .bind("rule", RouteSettings.class)
                        .get());
    }

    public static RouteRule of(String name, RouteSettings settings) {
        List<String> methods = settings.methods().stream()
                .map(method -> method.toUpperCase(Locale.ROOT))
                .toList();
        require(name + ".paths", !settings.paths().isEmpty(), "it needs a pattern, such as /api/**");
        require(name + ".methods", !methods.isEmpty() && METHODS.containsAll(methods), "it takes some of " + METHODS);
        require(
                name + ".release-for",
                settings.releaseFor().stream().allMatch(status -> status.matches("[345](\\d\\d|xx)")),
                "it takes redirects and error statuses, such as 307, 503 or 5xx");
        require(
                name + ".credentials",
                requireNonNullElse(settings.credentials(), List.<String>of()).stream()
                        .allMatch(each -> each.matches("(?i)(cookie *: *)?[^\\s:;=]+")),
                "it takes names of headers, and Cookie:name for one cookie");
        require(
                name + ".hosts",
                settings.hosts().stream().allMatch(host -> host.matches("[\\w*.-]*[\\w*]|\\[[\\w:.]+]")),
                "it takes names in ASCII with no scheme or port, such as shop.example.com or *.example.com");
        Map<String, Object> attributes = new HashMap<>();
        // One at a time, so that the error names the property that is wrong.
        settings.attributes().forEach((property, value) -> {
            attributes.put(
                    property.equals("type") ? "value" : Conventions.attributeNameToPropertyName(property), value);
            check(name + "." + property, () -> {
                if (value instanceof Class<?>[] exceptions) {
                    Stream.of(exceptions).forEach(type -> Assert.isAssignable(Throwable.class, type));
                }
                Policies.of(annotation(attributes), UnaryOperator.identity());
            });
        });
        Idempotent annotation = annotation(attributes);
        return new RouteRule(
                name,
                patterns(name + ".paths", settings.paths()),
                patterns(name + ".exclude", settings.exclude()),
                Set.copyOf(methods),
                annotation,
                Policies.of(annotation, UnaryOperator.identity()),
                new Statuses(settings.releaseFor()),
                settings.credentials(),
                settings.hosts().stream()
                        .map(host -> host.toLowerCase(Locale.ROOT))
                        .toList(),
                settings.upstream());
    }

    /** An annotation on a controller class is a rule for that class's handlers. */
    static RouteRule ofClass(Class<?> controller, Idempotent annotation, UnaryOperator<String> placeholders) {
        String name = "@Idempotent on " + controller.getName();
        check(
                name,
                () -> Assert.isNull(
                        Policies.of(annotation, placeholders).finishWithin(),
                        "finishWithin is for one method. Put it on each handler that needs it"));
        return new RouteRule(
                name,
                patterns(name, List.of("/**")),
                List.of(),
                Set.of("POST", "PATCH"),
                annotation,
                Policies.of(annotation, placeholders),
                Statuses.NONE,
                null,
                List.of(),
                null);
    }

    private static Idempotent annotation(Map<String, Object> attributes) {
        return MergedAnnotation.of(Idempotent.class, Map.copyOf(attributes)).synthesize();
    }

    private static List<PathPattern> patterns(String property, List<String> texts) {
        // An application or a backend may ignore case, and /API must then be no way around the rule.
        PathPatternParser parser = new PathPatternParser();
        parser.setCaseSensitive(false);
        List<PathPattern> patterns = new ArrayList<>();
        for (String text : texts) {
            check(property, () -> {
                Assert.isTrue(text.startsWith("/"), "a pattern starts with a slash");
                patterns.add(parser.parse(text));
            });
        }
        return patterns;
    }

    /** Stops start-up, with the name in the message, if the check throws an IllegalArgumentException. */
    public static void check(String name, Runnable check) {
        try {
            check.run();
        } catch (IllegalArgumentException e) {
            throw new IllegalStateException(name + " cannot take effect: " + e.getMessage() + ".", e);
        }
    }

    /** Stops start-up, as {@link #check} does, unless the condition holds. */
    public static void require(String name, boolean holds, String problem) {
        check(name, () -> Assert.isTrue(holds, problem));
    }

    /** The same for a request that it may not be meant for, which passes if it has no key. */
    public RouteRule demandingNoKey() {
        Policy lenient = policy.toBuilder().required(false).build();
        return new RouteRule(
                name, paths, exclude, methods, annotation, lenient, releaseFor, credentials, hosts, upstream);
    }

    /** A handler for GET answers HEAD too. */
    public boolean takes(String method) {
        return methods.contains(method.equals("HEAD") ? "GET" : method);
    }

    public boolean fits(String method, PathContainer path) {
        return takes(method) && matches(paths, path) && !matches(exclude, path);
    }

    /** The host is in lower case, with no port. */
    public boolean takesHost(String host) {
        return hosts.isEmpty() || hosts.stream().anyMatch(pattern -> PatternMatchUtils.simpleMatch(pattern, host));
    }

    /** As {@link #fitsAny}, whatever it excludes. */
    public boolean namesAny(List<PathContainer> spellings) {
        return spellings.stream().anyMatch(path -> matches(paths, path));
    }

    /** Whether it covers a path that may be spelt in any of these ways. */
    public boolean fitsAny(List<PathContainer> spellings) {
        return namesAny(spellings) && spellings.stream().noneMatch(path -> matches(exclude, path));
    }

    /** Whether it may fit a request for a handler's own pattern, such as {@code /orders/{id}}. */
    boolean overlaps(String method, String pattern) {
        return takes(method)
                && !matches(exclude, PathPatterns.sample(pattern))
                && paths.stream().anyMatch(own -> PathPatterns.overlap(own.getPatternString(), pattern));
    }

    /** The setting that leaves out the routes with these patterns, as well as what it leaves out already. */
    String excluding(Collection<String> patterns) {
        return Stream.concat(
                        exclude.stream().map(PathPattern::getPatternString),
                        patterns.stream().map(PathPatterns::plain).sorted())
                .distinct()
                .collect(Collectors.joining(",", name + ".exclude=", ""));
    }

    private static boolean matches(List<PathPattern> patterns, PathContainer path) {
        return patterns.stream().anyMatch(pattern -> pattern.matches(path));
    }
}
