package dev.onceguard.webflux;

import dev.onceguard.http.CallerNames;
import dev.onceguard.http.PortableHeaders;
import java.security.Principal;
import java.util.List;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.util.ClassUtils;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebSession;
import reactor.core.publisher.Mono;

/** The default caller under WebFlux: the login of the reactive security context, or else of the request. */
@RequiredArgsConstructor
public final class ContextCallers implements ReactiveCallerResolver {
    private static final boolean SECURITY = ClassUtils.isPresent(
            "org.springframework.security.core.context.SecurityContextHolder", ContextCallers.class.getClassLoader());

    private final CallerNames names;

    @Override
    public Mono<String> currentCaller() {
        return Mono.deferContextual(context -> {
            Optional<ServerWebExchange> exchange = context.getOrEmpty(ServerWebExchange.class);
            Mono<String> session = Mono.justOrEmpty(exchange.filter(any -> names.countsSessions()))
                    .flatMap(ServerWebExchange::getSession)
                    .filter(WebSession::isStarted)
                    .map(WebSession::getId);
            return login().singleOptional()
                    .zipWith(session.singleOptional())
                    .mapNotNull(known -> names.of(
                            known.getT1().orElse(null),
                            header -> exchange.map(it -> PortableHeaders.values(
                                            it.getRequest().getHeaders(), header))
                                    .orElse(List.of()),
                            () -> known.getT2().orElse(null)));
        });
    }

    /** Empty for a guest. */
    public static Mono<Principal> login() {
        Mono<Principal> ofRequest = Mono.deferContextual(
                context -> Mono.justOrEmpty(context.<ServerWebExchange>getOrEmpty(ServerWebExchange.class))
                        .flatMap(ServerWebExchange::getPrincipal));
        return SECURITY ? FromSecurity.login(ofRequest) : ofRequest;
    }

    private static final class FromSecurity {
        static Mono<Principal> login(Mono<Principal> otherwise) {
            return ReactiveSecurityContextHolder.getContext()
                    .<Principal>mapNotNull(context -> context.getAuthentication())
                    .switchIfEmpty(otherwise)
                    .filter(principal -> !(principal instanceof Authentication login)
                            || (login.isAuthenticated() && !(login instanceof AnonymousAuthenticationToken)));
        }
    }
}
