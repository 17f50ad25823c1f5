package dev.onceguard.http.routes;

import dev.onceguard.method.FoundBean;
import dev.onceguard.method.GuardInterceptor;
import dev.onceguard.run.BusinessTypes;
import dev.onceguard.run.Policy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.Assert;
import org.springframework.web.method.HandlerMethod;

/** At start-up, checks each rule and each annotated class, and says how many handlers it guards. One that it cannot guard stops start-up. */
@CommonsLog
@RequiredArgsConstructor
public final class RouteReport implements SmartInitializingSingleton {
    private static final String OUT_OF_REACH =
            "the guard reaches only a @Controller's methods, through Spring's own handler mapping";

    /**
     * An endpoint that a rule covers.
     *
     * @param patterns those of the endpoint's that the rule may fit
     * @param problem what keeps the rule from guarding it; null if nothing does
     */
    private record Covered(
            RouteRule rule,
            Endpoint endpoint,
            Set<String> patterns,
            @Nullable String problem) {}

    private final GuardedHandlers handlers;
    private final Demands demands;
    private final GuardInterceptor interceptor;
    private final BusinessTypes types;
    private final ConfigurableListableBeanFactory beans;
    private final Endpoint.Source source;

    @Override
    public void afterSingletonsInstantiated() {
        List<FoundBean> found = FoundBean.allIn(beans);
        List<RouteRule> rules = Stream.concat(
                        handlers.rules.stream(),
                        found.stream().flatMap(bean -> handlers.rulesFor(bean.type()).stream()))
                .distinct()
                .toList();
        if (rules.isEmpty()) {
            return;
        }
        rules.forEach(this::check);
        List<Covered> all =
                source.endpoints().flatMap(endpoint -> covered(endpoint, found)).toList();
        List<String> faults = new ArrayList<>();
        for (RouteRule rule : rules) {
            Map<Boolean, List<Covered>> byReach = all.stream()
                    .filter(covered -> covered.rule().equals(rule))
                    .collect(Collectors.partitioningBy(covered -> covered.problem() == null));
            List<Covered> guarded = byReach.getOrDefault(true, List.of());
            faults.addAll(faults(rule, byReach.getOrDefault(false, List.of()), guarded));
            count(rule, guarded);
        }
        Assert.state(faults.isEmpty(), () -> String.join("\n", faults));
    }

    /** The lines that name what the rule cannot guard, and then the cure. */
    private List<String> faults(RouteRule rule, List<Covered> unguardable, List<Covered> guarded) {
        boolean ofClass = !handlers.rules.contains(rule);
        List<String> lines = new ArrayList<>();
        Set<String> excluded = new TreeSet<>();
        for (Covered each : unguardable) {
            List<String> certain = each.patterns().stream()
                    .filter(pattern -> ofClass || isCertain(each, pattern, guarded))
                    .toList();
            if (certain.isEmpty()) {
                log.warn(rule.name() + " may cover " + each.endpoint().name() + ", which it cannot guard: "
                        + each.problem() + ". A request that gets there is refused if it has a key or needs one.");
            } else {
                excluded.addAll(certain);
                lines.add(rule.name() + " covers " + each.endpoint().name() + ", which it cannot guard: "
                        + each.problem() + ".");
            }
        }
        if (!lines.isEmpty()) {
            lines.add(
                    ofClass
                            ? "Mend that, or move @Idempotent from the class to the methods that it can guard."
                            : cure(rule, excluded, guarded));
        }
        return lines;
    }

    /**
     * A catch-all does not say what it serves. Nor does a pattern such as {@code /{repository}}, where it only crosses the rule's
     * paths and those have handlers of their own. To exclude either would turn the rule off, so {@link Demands} has to decide.
     */
    private static boolean isCertain(Covered each, String pattern, List<Covered> guarded) {
        return !PathPatterns.plain(pattern).equals(Endpoint.EVERY_PATH)
                && (each.endpoint().isWhollyUnder(each.rule(), pattern)
                        || leftOutBy(Set.of(pattern), guarded).isEmpty());
    }

    private static String cure(RouteRule rule, Set<String> excluded, List<Covered> guarded) {
        List<String> others = leftOutBy(excluded, guarded);
        return (others.isEmpty()
                        ? "Mend that, or leave it unguarded with "
                        : "Mend that. Or put @Idempotent on " + String.join(", ", others)
                                + ", which an exclude would leave out too, and leave the rest unguarded with ")
                + rule.excluding(excluded);
    }

    /** The guarded handlers that would lose requests if these patterns were excluded. */
    private static List<String> leftOutBy(Set<String> excluded, List<Covered> guarded) {
        return guarded.stream()
                .filter(each -> each.patterns().stream()
                        .anyMatch(own -> excluded.stream().anyMatch(pattern -> PathPatterns.includes(pattern, own))))
                .map(each -> each.endpoint().name())
                .distinct()
                .toList();
    }

    private static void count(RouteRule rule, List<Covered> guarded) {
        long count = guarded.stream()
                .map(each -> String.valueOf(each.endpoint().handler()))
                .distinct()
                .count();
        if (count == 0) {
            log.warn(rule.name() + " guards no handler. Check its paths and methods, and the rules before it.");
        } else {
            log.info(rule.name() + " guards " + count + (count == 1 ? " handler" : " handlers") + " as "
                    + rule.policy().type());
        }
    }

    private static Optional<String> missingProxy(HandlerMethod handler, List<FoundBean> found) {
        Stream<FoundBean> controllers = handler.getBean() instanceof String
                ? found.stream().filter(bean -> bean.type() == handler.getBeanType())
                : Stream.of(new FoundBean("", handler.getBeanType(), handler.getBean()));
        return controllers
                .filter(bean -> bean.instance() != null && !bean.isGuarded() && !bean.isMock())
                .findAny()
                .map(
                        bean ->
                                "its controller is no bean, or was created too early to be proxied. Inject it lazily into whatever post-processor needs it");
    }

    private void check(RouteRule rule) {
        Policy policy = rule.policy();
        RouteRule.check(
                rule.name() + (policy.transactional() && handlers.rules.contains(rule) ? ".transactional" : ""),
                () -> interceptor.check(policy, null));
        RouteRule.require(
                rule.name() + ".release-for",
                rule.releaseFor().isEmpty(),
                "it is for a gateway, and a handler's error frees its key anyway. Remove it");
        RouteRule.require(
                rule.name(),
                rule.hosts().isEmpty() && rule.upstream() == null,
                "hosts and upstream are for a gateway. Remove them");
        types.add(policy.type());
    }

    private Stream<Covered> covered(Endpoint endpoint, List<FoundBean> found) {
        HandlerMethod handler = endpoint.handler();
        if (handler != null
                && (handlers.annotated(handler) != null || GuardedHandlers.isExempt(handler.getBeanType()))) {
            return Stream.empty();
        }
        Map<RouteRule, Set<String>> fitting = endpoint.coveredBy(
                handler != null && GuardedHandlers.isController(handler.getBeanType())
                        ? handlers.rulesFor(handler.getBeanType())
                        : handlers.rules,
                (method, pattern) -> handler == null && demands.isStatus(method, pattern));
        return fitting.entrySet().stream()
                .map(entry -> new Covered(
                        entry.getKey(),
                        endpoint,
                        entry.getValue(),
                        handler == null || !endpoint.inReach()
                                ? OUT_OF_REACH
                                : problem(entry.getKey(), handler, found)));
    }

    private @Nullable String problem(RouteRule rule, HandlerMethod handler, List<FoundBean> found) {
        return handlers.covers(handler).stream()
                .filter(cover -> cover.rule().equals(rule))
                .flatMap(cover -> Stream.ofNullable(cover.problem()))
                .findFirst()
                .or(() -> missingProxy(handler, found))
                .orElse(null);
    }
}
