package dev.onceguard.senders;

import dev.onceguard.CallerResolver;
import dev.onceguard.DoubtResolver;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.Operation;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.TokenGenerator;
import dev.onceguard.store.Stages;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.ReactiveServer;
import dev.onceguard.webflux.ReactiveCallerResolver;
import dev.onceguard.webflux.ReactiveIdempotencyGuard;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.security.Principal;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.Order;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.oauth2.core.DefaultOAuth2AuthenticatedPrincipal;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Mono;

/**
 * One shop on either web stack. The header User logs in, Issuer and Orgs are its token's claims, and Begin starts a session. With
 * {@code test.resolver}, the header Account names the caller.
 */
final class Shops {
    private Shops() {}

    static App mvc(String[] store, String... more) {
        return App.start(Mvc.class, properties(store, more));
    }

    static App webFlux(String[] store, String... more) {
        return App.start(WebFlux.class, ReactiveServer.properties("netty", properties(store, more)));
    }

    private static String[] properties(String[] store, String... more) {
        return Stream.of(
                        Stream.of(
                                "spring.application.name=shop",
                                "onceguard.store-timeout=20s",
                                "onceguard.status-path=/status",
                                "onceguard.key-headers=Idempotency-Key,Idempotent-Token",
                                "onceguard.routes[0].type=payment",
                                "onceguard.routes[0].paths=/payment/**",
                                "logging.level.org.apache.catalina=OFF",
                                "logging.level.org.springframework=OFF"),
                        Stream.of(store),
                        Stream.of(more))
                .flatMap(part -> part)
                .toArray(String[]::new);
    }

    private static Principal login(UnaryOperator<String> header) {
        if (header.apply("User") == null) {
            return null;
        }
        Map<String, Object> claims = new HashMap<>(Map.of("sub", header.apply("User"), "jti", System.nanoTime()));
        if (header.apply("Issuer") != null) {
            claims.put("iss", header.apply("Issuer"));
        }
        if (header.apply("Orgs") != null) {
            claims.put("custom:tenantIds", List.of(header.apply("Orgs").split(" ")));
        }
        return UsernamePasswordAuthenticationToken.authenticated(
                new DefaultOAuth2AuthenticatedPrincipal(claims, List.of()), "", List.of());
    }

    record Cart(String job, Map<String, List<String>> lines) {}

    /** Its keys are the same for everyone. */
    @RequiredArgsConstructor
    static class Desk {
        private final Steps steps;
        private final IdempotencyGuard guard;

        @Idempotent(value = "desk", key = "#cart.job")
        public int order(Cart cart) {
            return Job.named(cart.job()).run("");
        }

        @Async
        @Idempotent(value = "desk_async", key = "#cart.job")
        public CompletableFuture<Integer> orderAsync(Cart cart) {
            return CompletableFuture.completedFuture(Job.named(cart.job()).run(""));
        }

        public int orderInStep(IntSupplier order) {
            return steps.run(Step.of("order", Integer.class).withOnCrash(OnCrash.RERUN), attempt -> order.getAsInt());
        }

        @Idempotent(value = "desk_mono", key = "#cart.job")
        public Mono<Integer> orderLater(Cart cart) {
            return Mono.fromCallable(() -> Job.named(cart.job()).run(""));
        }

        @Idempotent(value = "desk_compared", key = "#cart.job", fingerprint = "#cart.job")
        public int orderCompared(Cart cart) {
            return Job.named(cart.job()).run("");
        }

        @Idempotent(value = "desk_upload", key = "#job")
        public int upload(String job, InputStream file) throws IOException {
            Job.named(job).run("");
            return file.readAllBytes().length;
        }

        public int plain(String job) {
            return guard.run(Operation.of("desk_plain", job), Integer.class, attempt -> Job.named(job)
                            .run(""))
                    .value();
        }

        public int checkout(String job, String script) {
            int charge = steps.run(
                    Step.of("charge", Integer.class), attempt -> Job.named(job).run(""));
            Job.named(job + " shipping").run(script);
            return charge;
        }
    }

    /** What is the same on both stacks. */
    @RestController
    @Import(Desk.class)
    @RequiredArgsConstructor
    static class Common {
        private final Desk desk;

        /** It counts how often it is asked. */
        @Bean
        static DoubtResolver nothingHappened() {
            return doubt -> {
                Job.named(doubt.key() + " asked").run("");
                return DoubtResolver.Resolution.RERUN;
            };
        }

        @PostMapping("/desk/mono")
        Mono<Integer> mono(@RequestHeader String job, @RequestHeader String items) {
            return desk.orderLater(cart(job, items));
        }

        /** Under Spring MVC, the inner call is made on a thread that has no request. */
        @Idempotent("outer")
        @PostMapping("/desk/nested")
        Mono<Integer> nested(@RequestHeader String job, @RequestHeader String items) {
            return Mono.delay(Duration.ZERO).flatMap(later -> desk.orderLater(cart(job, items)));
        }
    }

    static Cart cart(String job, String items) {
        return new Cart(job, Map.of("items", Arrays.asList(items.split(" "))));
    }

    private static int call(Desk desk, String how, String job, String items) throws IOException {
        return switch (how) {
            case "compared" -> desk.orderCompared(cart(job, items));
            case "upload" -> desk.upload(job, new ByteArrayInputStream(new byte[items.length()]));
            case "async" -> Stages.await(desk.orderAsync(cart(job, items)));
            case "plain" -> desk.plain(job);
            default -> desk.order(cart(job, items));
        };
    }

    @EnableAutoConfiguration
    @EnableAsync
    @Import(Common.class)
    @RestController
    @RequiredArgsConstructor
    static class Mvc {
        private final Desk desk;
        private final TokenGenerator tokens;

        @Bean
        @Order(0)
        static Filter logins() {
            return (request, response, chain) -> {
                HttpServletRequest http = (HttpServletRequest) request;
                if (http.getHeader("Begin") != null) {
                    http.getSession();
                }
                chain.doFilter(
                        new HttpServletRequestWrapper(http) {
                            @Override
                            public Principal getUserPrincipal() {
                                return Shops.login(this::getHeader);
                            }
                        },
                        response);
            };
        }

        /** As many do, it fails outside a request. */
        @Bean
        @ConditionalOnProperty("test.resolver")
        static CallerResolver accounts() {
            return () -> ((ServletRequestAttributes) RequestContextHolder.currentRequestAttributes())
                    .getRequest()
                    .getHeader("Account");
        }

        @GetMapping("/token")
        String token() {
            return tokens.generatorToken("form").token();
        }

        @Idempotent(value = "form", token = true)
        @PostMapping("/form")
        int form(@RequestHeader String job) {
            return Job.named(job).run("");
        }

        @Idempotent("order")
        @PostMapping("/order")
        int order(@RequestHeader String job, @RequestHeader(defaultValue = "") String script) {
            return Job.named(job).run(script);
        }

        @Idempotent("checkout")
        @PostMapping("/checkout")
        int checkout(@RequestHeader String job, @RequestHeader(defaultValue = "") String script) {
            return desk.checkout(job, script);
        }

        @Idempotent(value = "event", key = "#job")
        @PostMapping("/event")
        int event(@RequestHeader String job) {
            return Job.named(job).run("");
        }

        @Idempotent(value = "like", debounce = "1h")
        @PostMapping("/like")
        void like() {}

        @PostMapping("/payment/{id}")
        public int capture(@RequestHeader String job) {
            return Job.named(job).run("");
        }

        @PostMapping(path = "/payment/{number}", headers = "Refund")
        public int refund(@RequestHeader String job) {
            return Job.named(job).run("");
        }

        @PostMapping(path = "/payment/fees/all", headers = "Job")
        public int fees(@RequestHeader String job) {
            return Job.named(job).run("");
        }

        @Idempotent(value = "finishing", finishWithin = "1h")
        @PostMapping("/finishing")
        int finishing(@RequestHeader String job, @RequestHeader String items) {
            Job.named(job + " tries").run("");
            desk.orderInStep(() -> desk.order(cart(job, items)));
            return Job.named(job + " shipping").run("");
        }

        @PostMapping("/desk/{how}")
        int desk(@PathVariable String how, @RequestHeader String job, @RequestHeader String items) throws IOException {
            return call(desk, how, job, items);
        }
    }

    @EnableAutoConfiguration
    @Import({Common.class, ReactiveServer.class})
    @RestController
    @RequiredArgsConstructor
    static class WebFlux {
        private final Desk desk;
        private final ReactiveIdempotencyGuard guard;

        @Bean
        @Order(0)
        static WebFilter logins() {
            return (exchange, chain) -> {
                UnaryOperator<String> header = exchange.getRequest().getHeaders()::getFirst;
                Mono<?> begin = header.apply("Begin") == null
                        ? Mono.empty()
                        : exchange.getSession().doOnNext(session -> session.start());
                return begin.then(Mono.defer(() -> chain.filter(exchange.mutate()
                        .principal(Mono.justOrEmpty(login(header)))
                        .build())));
            };
        }

        @Bean
        @ConditionalOnProperty("test.resolver")
        static ReactiveCallerResolver accounts() {
            return () -> Mono.deferContextual(context -> Mono.justOrEmpty(context.get(ServerWebExchange.class)
                    .getRequest()
                    .getHeaders()
                    .getFirst("Account")));
        }

        private Mono<Integer> run(String job, String script) {
            return guard.blocking(() -> Job.named(job).run(script));
        }

        @GetMapping("/token")
        Mono<String> token() {
            return guard.generatorToken("form").map(issued -> issued.token());
        }

        @Idempotent(value = "form", token = true)
        @PostMapping("/form")
        Mono<Integer> form(@RequestHeader String job) {
            return run(job, "");
        }

        @Idempotent("order")
        @PostMapping("/order")
        Mono<Integer> order(@RequestHeader String job, @RequestHeader(defaultValue = "") String script) {
            return run(job, script);
        }

        @Idempotent("checkout")
        @PostMapping("/checkout")
        Mono<Integer> checkout(@RequestHeader String job, @RequestHeader(defaultValue = "") String script) {
            return guard.blocking(() -> desk.checkout(job, script));
        }

        @Idempotent(value = "event", key = "#job")
        @PostMapping("/event")
        Mono<Integer> event(@RequestHeader String job) {
            return run(job, "");
        }

        @Idempotent(value = "like", debounce = "1h")
        @PostMapping("/like")
        Mono<Void> like() {
            return Mono.empty();
        }

        @PostMapping("/payment/{id}")
        public Mono<Integer> capture(@RequestHeader String job) {
            return run(job, "");
        }

        @PostMapping(path = "/payment/{number}", headers = "Refund")
        public Mono<Integer> refund(@RequestHeader String job) {
            return run(job, "");
        }

        @PostMapping(path = "/payment/fees/all", headers = "Job")
        public Mono<Integer> fees(@RequestHeader String job) {
            return run(job, "");
        }

        @PostMapping("/desk/{how}")
        Mono<Integer> desk(@PathVariable String how, @RequestHeader String job, @RequestHeader String items) {
            return guard.blocking(() -> call(desk, how, job, items));
        }
    }
}
