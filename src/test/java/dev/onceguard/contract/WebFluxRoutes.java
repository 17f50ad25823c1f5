package dev.onceguard.contract;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.onceguard.testing.ContractAnswers;
import dev.onceguard.testing.ReactiveServer;
import dev.onceguard.webflux.ReactiveIdempotencyGuard;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.Order;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestPart;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.ServerWebExchangeDecorator;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Mono;

/** The routes of {@link HandlerContract}, under WebFlux. */
@EnableAutoConfiguration
@Import(ReactiveServer.class)
@RestController
class WebFluxRoutes {
    private final ReactiveIdempotencyGuard guard;

    WebFluxRoutes(ReactiveIdempotencyGuard guard) {
        this.guard = guard;
    }

    @Bean
    @Order(0)
    static WebFilter versions() {
        return (exchange, chain) -> chain.filter(exchange.mutate()
                .request(request ->
                        request.path(exchange.getRequest().getPath().value().replaceFirst("^/v1", "")))
                .build());
    }

    /** As Spring Security's firewall does, it gives a new view of the request each time that it is asked. */
    @Bean
    @Order(1)
    static WebFilter firewall() {
        return (exchange, chain) -> chain.filter(new ServerWebExchangeDecorator(exchange) {
            @Override
            public ServerHttpRequest getRequest() {
                return new ServerHttpRequestDecorator(super.getRequest());
            }
        });
    }

    @PostMapping({"/orders", "/patient", "/kept", "/rejecting", "/optional", "/failing"})
    Mono<ResponseEntity<byte[]>> order(ServerWebExchange exchange) {
        return DataBufferUtils.join(exchange.getRequest().getBody())
                .map(body -> {
                    String text = body.toString(UTF_8);
                    DataBufferUtils.release(body);
                    return text;
                })
                .defaultIfEmpty("")
                .flatMap(body -> run(exchange.getRequest().getHeaders(), body));
    }

    @PostMapping("/upload")
    Mono<ResponseEntity<byte[]>> upload(@RequestHeader HttpHeaders headers, @RequestPart byte[] file) {
        return run(headers, new String(file, UTF_8));
    }

    @PostMapping("/large")
    Mono<ResponseEntity<byte[]>> large(@RequestHeader HttpHeaders headers) {
        return run(headers, "x".repeat(2 << 20));
    }

    private Mono<ResponseEntity<byte[]>> run(HttpHeaders headers, String body) {
        return guard.blocking(() -> ContractAnswers.run(headers, body));
    }

    @ExceptionHandler(IllegalStateException.class)
    ResponseEntity<String> handled() {
        return ResponseEntity.status(502).body("handled");
    }
}
