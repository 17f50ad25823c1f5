package dev.onceguard.webflux;

import dev.onceguard.IdempotencyException;
import dev.onceguard.http.PortableHeaders;
import dev.onceguard.http.RefusalResponse;
import java.util.Map;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.Ordered;
import org.springframework.core.ResolvableType;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.http.codec.HttpMessageWriter;
import org.springframework.http.codec.ServerCodecConfigurer;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebExceptionHandler;
import reactor.core.publisher.Mono;

/** Answers refusals: those of a guarded request, and those that rise from any other handler. */
@RequiredArgsConstructor
public final class RefusalWriter implements WebExceptionHandler, Ordered {
    private static final String CODE = RefusalWriter.class.getName();

    private final ObjectProvider<ReactiveRefusalRenderer> renderers;
    private final ObjectProvider<ServerCodecConfigurer> codecs;

    /** Before Boot's handler of all errors, at -1. */
    @Override
    public int getOrder() {
        return -2;
    }

    @Override
    public Mono<Void> handle(ServerWebExchange exchange, Throwable thrown) {
        return thrown instanceof IdempotencyException refusal
                        && !exchange.getResponse().isCommitted()
                ? write(refusal, exchange)
                : Mono.error(thrown);
    }

    Mono<Void> write(IdempotencyException refusal, ServerWebExchange exchange) {
        return write(refusal, RefusalResponse.statusOf(refusal.code()), exchange);
    }

    public Mono<Void> write(IdempotencyException refusal, int status, ServerWebExchange exchange) {

        ReactiveRefusalRenderer renderer = renderers.getIfAvailable();
        return write(
                RefusalResponse.of(
                        refusal,
                        status,
                        exchange.getRequest().getHeaders()::getFirst,
                        renderer == null ? null : problem -> renderer.render(refusal, problem, exchange)),
                exchange);
    }

    public Mono<Void> write(RefusalResponse answer, ServerWebExchange exchange) {
        exchange.getAttributes().put(CODE, answer.code());
        ServerHttpResponse response = exchange.getResponse();
        PortableHeaders.copy(answer.headers(), response.getHeaders());
        response.setRawStatusCode(answer.status());
        if (answer.body() instanceof RefusalResponse.Problem problem) {
            return response.writeWith(Mono.just(response.bufferFactory().wrap(problem.json())));
        }
        if (answer.body() instanceof RefusalResponse.ErrorPage page) {
            return Mono.error(new ResponseStatusException(HttpStatusCode.valueOf(answer.status()), page.message()));
        }
        return answer.body() instanceof RefusalResponse.Rendered own
                ? write(own.value(), own.type(), response)
                : Mono.empty();
    }

    /** Null unless the response is a refusal. */
    public static @Nullable String codeOf(ServerWebExchange exchange) {
        return exchange.getAttribute(CODE);
    }

    @SuppressWarnings("unchecked") // canWrite has checked the body's class.
    private Mono<Void> write(Object body, MediaType type, ServerHttpResponse response) {
        ResolvableType bodyType = ResolvableType.forInstance(body);
        HttpMessageWriter<?> writer = codecs.getObject().getWriters().stream()
                .filter(candidate -> candidate.canWrite(bodyType, type))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(
                        "No codec writes the ReactiveRefusalRenderer's " + body.getClass() + " as " + type));
        return ((HttpMessageWriter<Object>) writer).write(Mono.just(body), bodyType, type, response, Map.of());
    }
}
