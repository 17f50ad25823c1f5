package dev.onceguard.webflux;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.onceguard.IdempotencyException;
import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.TokenResult;
import dev.onceguard.testing.App;
import dev.onceguard.testing.ContractAnswers;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.SharedRedis;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Positive;
import java.net.SocketTimeoutException;
import java.time.Duration;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RequestPart;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Mono;

/** A WebFlux application on Netty, with a catch-all exception handler. Its caller comes in a header. */
@EnableAutoConfiguration
@Import(ReactiveApp.Inner.class)
@RestController
@RequiredArgsConstructor
public class ReactiveApp {
    private final ReactiveIdempotencyGuard guard;
    private final Steps steps;
    private final Inner inner;

    static App start() {
        return App.start(
                ReactiveApp.class,
                ContractAnswers.properties(
                        "spring.main.web-application-type=reactive",
                        "onceguard.caller.headers=User",
                        "spring.http.codecs.max-in-memory-size=2MB",
                        SharedRedis.property()));
    }

    @Bean
    static NettyReactiveWebServerFactory netty() {
        return new NettyReactiveWebServerFactory();
    }

    /** A filter outside the guard that gives up on slow requests, if they ask for that. */
    @Bean
    @Order(Ordered.HIGHEST_PRECEDENCE)
    static WebFilter timeout() {
        return (exchange, chain) -> exchange.getRequest().getHeaders().containsHeader("Impatient")
                ? chain.filter(exchange)
                        .timeout(Mono.delay(Duration.ofMillis(10))
                                .repeat()
                                .filter(tick -> Job.named(exchange.getRequest()
                                                        .getHeaders()
                                                        .getFirst("Job"))
                                                .runs()
                                        > 0))
                : chain.filter(exchange);
    }

    @PostMapping("/orders")
    Mono<ResponseEntity<byte[]>> order(ServerWebExchange exchange) {
        return order(
                exchange.getRequest().getHeaders(),
                Chunks.copies(DataBufferUtils.join(exchange.getRequest().getBody()))
                        .next());
    }

    private Mono<ResponseEntity<byte[]>> order(HttpHeaders headers, Mono<byte[]> body) {
        return body.defaultIfEmpty(new byte[0])
                .flatMap(bytes -> guard.blocking(() -> ContractAnswers.run(headers, new String(bytes, UTF_8))));
    }

    @PostMapping("/upload")
    Mono<ResponseEntity<byte[]>> upload(@RequestHeader HttpHeaders headers, @RequestPart byte[] file) {
        return order(headers, Mono.just(file));
    }

    @PostMapping("/large")
    Mono<ResponseEntity<byte[]>> large(@RequestHeader HttpHeaders headers) {
        return order(headers, Mono.just(new byte[2 << 20]));
    }

    @PostMapping("/token")
    Mono<String> token() {
        return guard.generatorToken("form").map(TokenResult::token);
    }

    record Form(@Positive int amount) {}

    @Idempotent(value = "form", token = true)
    @PostMapping("/form")
    Mono<String> form(@Valid Form form, @RequestHeader("Job") String job) {
        return Mono.fromSupplier(() -> Job.named(job).run("") + " " + form.amount());
    }

    @Idempotent(value = "empty", noRetryFor = SocketTimeoutException.class)
    @PostMapping("/empty")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    Mono<Void> empty(@RequestHeader HttpHeaders headers) {
        return order(headers, Mono.empty()).then();
    }

    @Idempotent(value = "thrown", replayFor = "4xx")
    @PostMapping("/thrown")
    Mono<Void> thrown(@RequestHeader HttpHeaders headers) {
        return order(headers, Mono.empty()).then(Mono.error(new ResponseStatusException(HttpStatus.PAYMENT_REQUIRED)));
    }

    @Idempotent(value = "hook", key = "#id")
    @PostMapping("/hook")
    Mono<String> hook(@RequestParam String id) {
        return guard.currentAttempt().map(attempt -> Job.named(id).run("") + " " + attempt.derivedKey());
    }

    @Idempotent("checkout")
    @PostMapping("/checkout")
    Mono<Integer> checkout(@RequestHeader HttpHeaders headers) {
        Job charges = Job.named(headers.getFirst("Job") + " charges");
        return guard.<Integer>blocking(() ->
                        steps.run(Step.of("charge", Integer.class), attempt -> charges.run(headers.getFirst("Charge"))))
                .delayUntil(charge -> order(headers, Mono.empty()));
    }

    /** Each step holds its thread until all have begun, and then waits for guarded work that needs a thread too. */
    @Idempotent("crowd")
    @PostMapping("/crowd")
    Mono<Integer> crowd(@RequestHeader("Job") String job) {
        return guard.blocking(() -> steps.run(Step.of("pay", Integer.class), attempt -> {
            Job.named(job).run("wait");
            return inner.pay(attempt.derivedKey()).block();
        }));
    }

    @RequiredArgsConstructor
    static class Inner {
        private final ReactiveIdempotencyGuard guard;

        @Idempotent(value = "inner", key = "#key")
        Mono<Integer> pay(String key) {
            return guard.blocking(() -> 1);
        }
    }

    @Idempotent("late_body")
    @PostMapping("/late-body")
    Mono<ResponseEntity<?>> lateBody(@RequestHeader HttpHeaders headers, @RequestParam boolean many) {
        Mono<Integer> body =
                guard.blocking(() -> Job.named(headers.getFirst("Job")).run(headers.getFirst("Script")));
        return Mono.just(ResponseEntity.accepted().header("Location", "/1").body(many ? body.flux() : body));
    }

    @Idempotent("conditional")
    @PostMapping("/conditional")
    Mono<Integer> conditional(@RequestHeader("Job") String job, ServerWebExchange exchange) {
        return exchange.checkNotModified("\"v2\"")
                ? Mono.empty()
                : Mono.just(Job.named(job).run(""));
    }

    @ExceptionHandler({IllegalStateException.class, IdempotencyException.class})
    ResponseEntity<String> caught() {
        return ResponseEntity.ok("caught");
    }
}
