package dev.onceguard.gateway;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.http.routes.RouteRule;
import dev.onceguard.webflux.gateway.Destination;
import dev.onceguard.webflux.gateway.IdempotentGatewayFilter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.util.Assert;
import reactor.core.publisher.Flux;

/** Which backend a request goes to: that of the first rule that has its host and path, whatever its method. */
record Backends(List<RouteRule> rules, String usual) {
    private static final Log LOG = LogFactory.getLog(Backends.class);
    private static final String ADDRESS = "(?i)https?://[^/?#@\\s]+/?";

    Backends {
        Assert.state(
                usual.matches(ADDRESS) || (usual.isEmpty() && rules.stream().allMatch(rule -> rule.upstream() != null)),
                "Give the backend's address, with no path, as in --onceguard.upstream=http://localhost:3000");
        for (RouteRule rule : rules) {
            String backend = requireNonNullElse(rule.upstream(), usual);
            RouteRule.check(
                    rule.name() + ".upstream",
                    () -> Assert.isTrue(
                            backend.matches(ADDRESS),
                            "it takes an address with no path, such as http://localhost:3000"));
            // The host is no part of what counts as the same request.
            RouteRule.check(
                    rule.name() + ".type",
                    () -> Assert.isTrue(
                            rule.hosts().isEmpty()
                                    || rules.stream()
                                            .filter(other -> other.policy()
                                                    .type()
                                                    .equals(rule.policy().type()))
                                            .allMatch(other ->
                                                    backendOf(other, usual).equals(backendOf(rule, usual))),
                            "a rule for another backend has the same type, so one's answer could be replayed for the other. Give this rule a type of its own"));
            LOG.info(rule.name() + " guards " + new TreeSet<>(rule.methods()) + " on " + rule.paths()
                    + (rule.exclude().isEmpty() ? "" : " except " + rule.exclude())
                    + (rule.hosts().isEmpty() ? "" : " of " + rule.hosts())
                    + (rule.policy().required() ? "" : ", if it has a key,")
                    + " under the type " + rule.policy().type() + ". Its backend is " + backend);
        }
    }

    RouteLocator routes(IdempotentGatewayFilter guard, Function<String, GatewayFilter> relay) {
        List<Route> routes = new ArrayList<>();
        if (rules.stream().anyMatch(rule -> rule.upstream() != null)) {
            for (RouteRule rule : rules) {
                routes.add(route(rule.name(), backendOf(rule, usual), guard, relay)
                        .predicate(exchange -> Destination.of(exchange).belongsTo(rule))
                        .build());
            }
        }
        if (!usual.isEmpty()) {
            routes.add(route("upstream", normalised(usual), guard, relay)
                    .predicate(exchange -> true)
                    .build());
        }
        return () -> Flux.fromIterable(routes);
    }

    /** Another backend's rule would keep this one's answers among its own. */
    private Route.AsyncBuilder route(
            String id, String backend, IdempotentGatewayFilter guard, Function<String, GatewayFilter> relay) {
        return Route.async()
                .id(id)
                // This is only for the metrics, and java.net.URI takes no underscore in a host.
                .uri(backend.replace('_', '-'))
                .filters(guard.only(rule -> backendOf(rule, usual).equals(backend)), relay.apply(backend));
    }

    /** Those of the backends that have a rule, in one order and one spelling. */
    static String addresses(List<RouteRule> rules, String usual) {
        return rules.stream()
                .map(rule -> backendOf(rule, usual))
                .distinct()
                .sorted()
                .collect(Collectors.joining(","));
    }

    private static String backendOf(RouteRule rule, String usual) {
        return normalised(requireNonNullElse(rule.upstream(), usual));
    }

    /** One backend has one address, whatever its letter case, and with or without a last slash or its scheme's own port. */
    private static String normalised(String address) {
        return address.toLowerCase(Locale.ROOT)
                .replaceFirst("/$", "")
                .replaceFirst("^(http://.*):80$|^(https://.*):443$", "$1$2");
    }
}
