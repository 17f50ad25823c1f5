package dev.onceguard.webflux;

import dev.onceguard.http.Origin;
import dev.onceguard.http.PortableHeaders;
import dev.onceguard.http.Senders;
import dev.onceguard.record.Sender;
import java.security.Principal;
import java.util.List;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebSession;
import org.springframework.web.server.session.WebSessionIdResolver;
import reactor.core.publisher.Mono;

/** Gives {@link Senders} the origin of a request or a call under WebFlux. */
@RequiredArgsConstructor
public final class ReactiveSenders implements MonoMethodAdapter.SenderOfCall {
    private final Senders senders;
    private final ReactiveCallerResolver callers;
    private final WebSessionIdResolver sessionIds;

    public Mono<Sender> ofRequest(ServerWebExchange exchange, boolean keyMayCollide) {
        return origin(exchange, keyMayCollide).map(origin -> senders.ofRequest(origin, keyMayCollide));
    }

    /** A gateway cannot tell which of its backend's sessions are valid. */
    public Mono<Sender> ofForwarded(ServerWebExchange exchange, boolean keyMayCollide) {
        return origin(exchange, false).map(origin -> senders.ofRequest(origin, keyMayCollide));
    }

    @Override
    public Mono<Sender> ofCall(boolean withLogin) {
        Mono<String> name = withLogin ? Mono.defer(callers::currentCaller).onErrorComplete() : Mono.empty();
        return Mono.deferContextual(context -> origin(context.getOrDefault(ServerWebExchange.class, null), withLogin))
                .zipWith(name.defaultIfEmpty(""), (origin, caller) -> senders.ofCall(origin, () -> caller, withLogin));
    }

    private Mono<Origin> origin(@Nullable ServerWebExchange exchange, boolean withSession) {
        return ContextCallers.login().singleOptional().flatMap(found -> {
            Principal login = found.orElse(null);
            if (exchange == null) {
                return Mono.just(Origin.outsideRequest(login));
            }
            Origin origin = origin(exchange, login, Optional.empty());
            return withSession && senders.goesByCredentials(origin)
                    ? session(exchange).singleOptional().map(session -> origin(exchange, login, session))
                    : Mono.just(origin);
        });
    }

    private static Origin origin(ServerWebExchange exchange, @Nullable Principal login, Optional<String> session) {
        HttpHeaders headers = exchange.getRequest().getHeaders();
        return new Origin(
                login,
                true,
                () -> PortableHeaders.names(headers),
                name -> PortableHeaders.values(headers, name),
                () -> session.orElse(null));
    }

    /** Asking for a session that is not there makes one, on another thread. */
    private Mono<String> session(ServerWebExchange exchange) {
        List<String> sent = sessionIds.resolveSessionIds(exchange);
        return sent.isEmpty()
                ? Mono.empty()
                : exchange.getSession().map(WebSession::getId).filter(sent::contains);
    }
}
