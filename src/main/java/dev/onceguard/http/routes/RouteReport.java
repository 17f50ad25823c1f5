package dev.onceguard.http.routes;

import static java.util.Objects.requireNonNull;

import dev.onceguard.core.BusinessTypes;
import dev.onceguard.core.Policy;
import dev.onceguard.method.FoundBean;
import dev.onceguard.method.GuardInterceptor;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.Assert;
import org.springframework.web.method.HandlerMethod;

/** At start-up, checks each rule and each annotated class, says how many handlers it guards, and warns of those that it cannot. */
@CommonsLog
@RequiredArgsConstructor
public final class RouteReport implements SmartInitializingSingleton {
    private static final String OUT_OF_REACH =
            "the guard reaches only a @Controller's methods, through Spring's own handler mapping. Guard the work that it calls, or exclude its path";

    private final GuardedHandlers handlers;
    private final GuardInterceptor interceptor;
    private final BusinessTypes types;
    private final ConfigurableListableBeanFactory beans;
    private final Endpoint.Source source;

    @Override
    public void afterSingletonsInstantiated() {
        Map<RouteRule, Set<String>> guarded = new LinkedHashMap<>();
        List<FoundBean> found = FoundBean.allIn(beans);
        Stream.concat(handlers.rules.stream(), found.stream().flatMap(bean -> handlers.rulesFor(bean.type()).stream()))
                .forEach(rule -> guarded.putIfAbsent(rule, new HashSet<>()));
        if (guarded.isEmpty()) {
            return;
        }
        guarded.keySet().forEach(this::check);
        for (Endpoint endpoint : source.endpoints().toList()) {
            problems(endpoint, found)
                    .forEach((rule, problem) -> problem.ifPresentOrElse(
                            why -> report(rule, endpoint, why),
                            () -> requireNonNull(guarded.get(rule)).add(String.valueOf(endpoint.handler()))));
        }
        guarded.forEach((rule, all) -> {
            if (all.isEmpty()) {
                log.warn(rule.name() + " guards no handler. Check its paths and methods, and the rules before it.");
            } else {
                log.info(rule.name() + " guards " + all.size() + (all.size() == 1 ? " handler" : " handlers") + " as "
                        + rule.policy().type());
            }
        });
    }

    /** An expression that is wrong is a mistake in the annotation, and no property of the handler's. */
    private static void report(RouteRule rule, Endpoint endpoint, String problem) {
        Assert.state(
                rule.annotation().key().isEmpty(),
                () -> rule.name() + " cannot take effect on " + endpoint.name() + ": " + problem + ".");
        log.warn(rule.name() + " covers " + endpoint.name() + ", which runs unguarded: " + problem + ".");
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
        RouteRule.check(
                rule.name() + ".release-for",
                () -> Assert.isTrue(
                        rule.releaseFor().isEmpty(),
                        "it is for a gateway, and a handler's error frees its key anyway. Remove it"));
        RouteRule.check(
                rule.name(),
                () -> Assert.isTrue(
                        rule.hosts().isEmpty() && rule.upstream() == null,
                        "hosts and upstream are for a gateway. Remove them"));
        types.add(policy.type());
    }

    /** The rules that cover the endpoint, each with what keeps it from guarding that. */
    private Map<RouteRule, Optional<String>> problems(Endpoint endpoint, List<FoundBean> found) {
        Map<RouteRule, Optional<String>> problems = new LinkedHashMap<>();
        HandlerMethod handler = endpoint.handler();
        if (handler != null
                && (handlers.annotated(handler) != null || GuardedHandlers.isExempt(handler.getBeanType()))) {
            return problems;
        }
        Set<RouteRule> fitting = endpoint.coveredBy(
                handler != null && GuardedHandlers.isController(handler.getBeanType())
                        ? handlers.rulesFor(handler.getBeanType())
                        : handlers.rules);
        if (handler == null || !endpoint.inReach()) {
            fitting.forEach(rule -> problems.put(rule, Optional.of(OUT_OF_REACH)));
        } else {
            handlers.covers(handler).stream()
                    .filter(cover -> fitting.contains(cover.rule()))
                    .forEach(cover -> problems.put(
                            cover.rule(), Optional.ofNullable(cover.problem()).or(() -> missingProxy(handler, found))));
        }
        return problems;
    }
}
