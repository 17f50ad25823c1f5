package dev.onceguard.webflux.gateway;

import dev.onceguard.run.Policy;
import dev.onceguard.webflux.RefusalWriter;
import java.util.function.BooleanSupplier;
import org.springframework.http.HttpHeaders;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Lets a page read what the gateway itself says. The backend's own CORS headers are left as they are. */
final class Cors {
    private Cors() {}

    /**
     * A browser sends a key only after the backend has allowed its page to, in a preflight, and a refusal tells that page only
     * about its own key. A debounced request has no key, so its refusal is shown to no other origin.
     */
    static void prepare(ServerWebExchange exchange, Policy policy) {
        prepare(exchange, () -> RefusalWriter.codeOf(exchange) != null && !policy.debounce());
    }

    /** For a request that has a key, and that only the gateway answers. */
    static void prepareForOwnAnswer(ServerWebExchange exchange) {
        prepare(exchange, () -> true);
    }

    private static void prepare(ServerWebExchange exchange, BooleanSupplier ownAnswer) {
        String origin = exchange.getRequest().getHeaders().getOrigin();
        if (origin == null) {
            return;
        }
        exchange.getResponse()
                .beforeCommit(() -> Mono.fromRunnable(() -> {
                    HttpHeaders headers = exchange.getResponse().getHeaders();
                    if (ownAnswer.getAsBoolean() && headers.getAccessControlAllowOrigin() == null) {
                        headers.setAccessControlAllowOrigin(origin);
                        headers.setAccessControlAllowCredentials(true);
                    }
                    if (headers.getAccessControlAllowOrigin() != null) {
                        headers.add(HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS, HttpHeaders.RETRY_AFTER);
                    }
                }));
    }
}
