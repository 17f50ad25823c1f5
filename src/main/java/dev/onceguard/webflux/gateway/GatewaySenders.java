package dev.onceguard.webflux.gateway;

import dev.onceguard.http.Senders;
import dev.onceguard.http.routes.RouteRule;
import dev.onceguard.record.Sender;
import dev.onceguard.record.Sender.Part;
import dev.onceguard.record.Submission;
import dev.onceguard.webflux.ReactiveSenders;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.handler.predicate.HeaderRoutePredicateFactory;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Adds to a sender what only a gateway has: the host, the credentials that a rule names, and the headers that chose the route. */
@RequiredArgsConstructor
public final class GatewaySenders {
    /** A client or a balancer may try each instance by its own. */
    private static final Pattern ADDRESS = Pattern.compile("[\\d.]*|\\[.*");

    private final ReactiveSenders senders;

    /** Empty if there is no submission. */
    Mono<Submission> sent(@Nullable Submission submission, RouteRule rule, ServerWebExchange exchange) {
        if (submission == null || rule.policy().debounce()) {
            return Mono.justOrEmpty(submission);
        }
        return senders.ofForwarded(exchange, Senders.mayCollide(rule.policy().keySource(), submission.key()))
                .map(sender -> under(rule, sender, exchange).with(Part.HANDLER, choice(exchange)))
                .map(submission::withSender);
    }

    /** Whoever asks about a key does not say which of its type's rules took it. */
    Mono<List<Sender>> asking(List<RouteRule> rules, ServerWebExchange exchange, boolean keyMayCollide) {
        return senders.ofForwarded(exchange, keyMayCollide).map(sender -> rules.stream()
                .map(rule -> under(rule, sender, exchange))
                .distinct()
                .toList());
    }

    private static Sender under(RouteRule rule, Sender sender, ServerWebExchange exchange) {
        String host = Destination.of(exchange).host;
        Sender hosted = ADDRESS.matcher(host).matches() ? sender : sender.with(Part.PLACE, List.of(host));
        return rule.credentials() != null && sender.digests().containsKey(Part.CREDENTIALS)
                ? hosted.with(
                        Part.CREDENTIALS,
                        List.of(BackendAnswers.credentials(
                                        rule, exchange.getRequest().getHeaders())
                                .text()))
                : hosted;
    }

    private static List<String> choice(ServerWebExchange exchange) {
        List<String> conditions = new ArrayList<>();
        Route route = exchange.getAttribute(ServerWebExchangeUtils.GATEWAY_ROUTE_ATTR);
        if (route != null) {
            route.getPredicate().accept(predicate -> {
                if (predicate.getConfig() instanceof HeaderRoutePredicateFactory.Config header) {
                    conditions.add(
                            String.valueOf(header.getHeader()).toLowerCase(Locale.ROOT) + "=" + header.getRegexp());
                }
            });
        }
        return conditions;
    }
}
