package dev.onceguard.webflux.gateway;

import dev.onceguard.http.routes.RouteRule;
import dev.onceguard.http.routes.RouteSettings;
import dev.onceguard.method.GuardInterceptor;
import dev.onceguard.run.BusinessTypes;
import dev.onceguard.run.Policy;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.factory.AbstractGatewayFilterFactory;

/** The filter {@code Idempotent}. Its arguments are a route rule's properties, and the first is the business type. */
public final class IdempotentGatewayFilterFactory extends AbstractGatewayFilterFactory<RouteSettings> {
    /** One rule for each type and its credentials, which is all that {@link #rulesOf} needs, however often routes are refreshed. */
    private final Map<List<?>, RouteRule> applied = new ConcurrentHashMap<>();

    private final GuardedProxy proxy;
    private final GuardInterceptor checks;
    private final BusinessTypes types;
    private final Runnable checkClients;

    public IdempotentGatewayFilterFactory(
            GuardedProxy proxy, GuardInterceptor checks, BusinessTypes types, Runnable checkClients) {
        super(RouteSettings.class);
        this.proxy = proxy;
        this.checks = checks;
        this.types = types;
        this.checkClients = checkClients;
    }

    @Override
    public List<String> shortcutFieldOrder() {
        return List.of("type");
    }

    /** The route's own predicates choose the paths, unless the filter names some. */
    @Override
    public GatewayFilter apply(RouteSettings settings) {
        RouteRule.require(
                "Idempotent.upstream", settings.upstream() == null, "the route's uri names its backend. Remove it");
        RouteSettings whole = settings.paths().isEmpty() ? settings.withPaths(List.of("/**")) : settings;
        return apply(List.of(RouteRule.of("Idempotent", whole.inGateway())));
    }

    /** Returns a filter that guards each request by the first of the rules that fits it. */
    public IdempotentGatewayFilter apply(List<RouteRule> rules) {
        checkClients.run();
        for (RouteRule rule : rules) {
            Policy policy = rule.policy();
            RouteRule.require(
                    rule.name() + ".transactional",
                    !policy.transactional(),
                    "a backend's work is in no transaction of the gateway's. Remove it");
            RouteRule.require(
                    rule.name() + ".no-retry-for",
                    policy.noRetryFor().isEmpty(),
                    "a backend throws no exception. Remove it");
            RouteRule.require(
                    rule.name() + ".retry-for",
                    policy.retryFor().isEmpty(),
                    "a backend throws no exception. Use release-for");
            RouteRule.check(rule.name(), () -> checks.check(policy, null));
            types.add(policy.type());
            checks.serve(policy);
            applied.put(List.of(policy.type(), Optional.ofNullable(rule.credentials())), rule);
        }
        return new IdempotentGatewayFilter(rules, proxy);
    }

    List<RouteRule> rulesOf(String type) {
        return applied.values().stream()
                .filter(rule -> rule.policy().type().equals(type))
                .toList();
    }
}
