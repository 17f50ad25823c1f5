package dev.onceguard.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchIllegalStateException;

import dev.onceguard.Idempotent;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.web.HttpRequestHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.annotation.RequestScope;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebHandler;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.function.RequestPredicates;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.RouterFunctions;
import org.springframework.web.servlet.function.ServerResponse;
import org.springframework.web.servlet.handler.AbstractHandlerMapping;
import org.springframework.web.servlet.handler.SimpleUrlHandlerMapping;
import org.springframework.web.servlet.mvc.Controller;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What a rule covers and the guard cannot reach stops start-up. Where start-up cannot tell, the request is refused. */
@ExtendWith(OutputCaptureExtension.class)
@Tag("full")
class OutOfReachTest {
    private static final Pattern NAMED = Pattern.compile(" covers (.*), which it cannot guard");
    private static final String REACTIVE = "spring.main.web-application-type=reactive";

    private static App start(Class<?> source, String... properties) {
        Stream<String> common = Stream.of(
                "onceguard.store=memory",
                "onceguard.routes[0].type=api",
                "onceguard.routes[0].paths=/api/**",
                "onceguard.routes[0].exclude=/api/excluded/**");
        return App.start(source, Stream.concat(common, Stream.of(properties)).toArray(String[]::new));
    }

    private static String failureOf(Class<?> source, String... properties) {
        return catchIllegalStateException(() -> start(source, properties).close())
                .getMessage()
                .replace(OutOfReachTest.class.getName() + "$", "");
    }

    private static List<String> namedIn(String failure) {
        return NAMED.matcher(failure).results().map(found -> found.group(1)).toList();
    }

    private static String cureIn(String failure) {
        return failure.substring(failure.lastIndexOf(' ') + 1);
    }

    private static void assertGuards(App app, String path) {
        Call call = app.post(path).newKey();
        assertThat(List.of(call.outcome(), call.outcome())).containsExactly("200", "200 replay");
    }

    @Test
    void underSpringMvcEachIsNamedAndTheCureCanBePasted() {
        String failure = failureOf(Mvc.class);
        assertThat(namedIn(failure))
                .containsExactlyInAnyOrder(
                        "the route /api/url",
                        "the route /api/bean",
                        "the route /{tenant}/deep/hook",
                        "the route /api/either, /other",
                        "the route /api/plain",
                        "Shadowed.post",
                        "Streams.events",
                        "Sealed.post",
                        "the servlet soap");
        assertThat(failure).contains("put @Idempotent on Shadowed.post, which an exclude would leave out too");
        assertThat(cureIn(failure)).startsWith("onceguard.routes[0].exclude=/api/excluded/**,");
        try (App app = start(Mvc.class, cureIn(failure))) {
            assertGuards(app, "/api/orders");
            assertThat(app.post("/api/either").outcome()).isEqualTo("200");
        }
    }

    @Test
    void underWebFluxEachIsNamedAndTheCureCanBePasted() {
        String failure = failureOf(WebFlux.class, REACTIVE);
        assertThat(namedIn(failure))
                .containsExactlyInAnyOrder(
                        "the route /api/url", "the route /api/plain", "the route /api/functional", "Streams.events");
        try (App app = start(WebFlux.class, REACTIVE, cureIn(failure))) {
            assertGuards(app, "/api/orders");
            assertThat(app.post("/api/functional").outcome()).isEqualTo("200");
        }
    }

    @Test
    void aClassesAnnotationHasACureOfItsOwn() {
        assertThat(failureOf(WithClass.class))
                .contains("@Idempotent on Annotated covers Annotated.events", "move @Idempotent from the class");
    }

    @ParameterizedTest
    @CsvSource({"servlet, true", "servlet, false", "reactive, true", "reactive, false"})
    void whereRoutesCannotBeListedARequestThatHasAKeyOrNeedsOneIsRefused(
            String stack, boolean required, CapturedOutput log) {
        boolean mvc = stack.equals("servlet");
        try (App app = start(
                mvc ? UnlistedMvc.class : UnlistedWebFlux.class,
                "spring.main.web-application-type=" + stack,
                "onceguard.routes[0].required=" + required)) {
            List<String> paths = new ArrayList<>(List.of("/opaque", "/predicate", "/crossing"));
            if (mvc) {
                paths.add("/legacy.do");
            }
            for (String path : paths) {
                Job job = Job.create();
                assertThat(job.at(app, "/api" + path).send().status()).as(path).isEqualTo(500);
                assertThat(job.runs()).isZero();
                job.withoutKey(app, "/api" + path).send();
                assertThat(job.runs()).as(path).isEqualTo(required ? 0 : 1);
                assertThat(job.at(app, "/outside" + path).outcome()).as(path).isEqualTo("200");
            }
            assertThat(log).contains("The request is refused", "with onceguard.routes[0].exclude");
            assertGuards(app, "/api/orders");
            assertThat(app.post("/api/no/such/path").newKey().send().status()).isIn(404, 405);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"servlet", "reactive"})
    void anOrdinaryApplicationMayHaveARuleForEverything(String stack, CapturedOutput output) {
        boolean mvc = stack.equals("servlet");
        try (App app = start(
                mvc ? OrdinaryMvc.class : Ordinary.class,
                "spring.main.web-application-type=" + stack,
                "logging.level.dev.onceguard=INFO",
                "springdoc.api-docs.enabled=" + mvc,
                "spring.web.resources.static-locations=classpath:/dev/onceguard/observe/page/",
                "server.servlet.register-default-servlet=true",
                "management.endpoints.web.exposure.include=health,loggers,onceguard",
                "management.endpoint.onceguard.access=unrestricted",
                "onceguard.status-path=/status",
                "onceguard.routes[0].paths=/**",
                "onceguard.routes[0].methods=GET,POST,PUT,PATCH,DELETE")) {
            assertThat(output)
                    .contains(mvc ? "guards 2 handlers as api" : "guards 1 handler as api")
                    .doesNotContain("cannot guard");
            assertGuards(app, "/api/orders");
            assertThat(List.of(
                            app.get("/").header("Accept", "text/html"),
                            app.get("/page.css"),
                            app.get("/actuator/onceguard"),
                            app.post("/actuator/loggers/example").json("{}"),
                            Call.to(app.port(), "DELETE", "/status/api").newKey()))
                    .allSatisfy(call -> assertThat(call.send().status()).isBetween(200, 299));
            if (mvc) {
                assertGuards(app, "/scoped");
                assertThat(app.get("/v3/api-docs").outcome()).isEqualTo("200");
            }
        }
    }

    private static void work(@Nullable String job) {
        Job.named(String.valueOf(job)).run("");
    }

    @RestController
    static class Orders {
        @PostMapping("/api/orders")
        Mono<String> order() {
            return Mono.just("ordered");
        }
    }

    /** A handler whose class is no controller. */
    static class Plain {
        @PostMapping("/api/plain")
        Mono<String> post() {
            return Mono.just("posted");
        }
    }

    @RestController
    static class Streams {
        @PostMapping("/api/events/{id:\\d{1,3}}/{*rest}")
        Flux<String> events() {
            return Flux.just("event");
        }
    }

    @RestController
    static final class Sealed {
        @PostMapping("/api/sealed")
        void post() {}
    }

    /** A second mapping serves it too. */
    @RestController
    static class Shadowed {
        @PostMapping("/api/shadowed")
        void post() {}
    }

    @RestController
    @RequestScope
    static class Scoped {
        @PostMapping("/scoped")
        void post() {}
    }

    @Idempotent("annotated")
    @RestController
    static class Annotated {
        @PostMapping("/events")
        Flux<String> events() {
            return Flux.just("event");
        }
    }

    @EnableAutoConfiguration
    @Import(Annotated.class)
    static class WithClass {}

    @EnableAutoConfiguration
    @Import(Orders.class)
    static class Ordinary {}

    @Import({Ordinary.class, Scoped.class})
    static class OrdinaryMvc {}

    /** Its pattern crosses the rule's, and takes in the path of a guarded handler. */
    @RestController
    static class Crossing {
        @PostMapping("/{any}/{thing}")
        Flux<String> post(@RequestHeader("Job") String job) {
            work(job);
            return Flux.just("posted");
        }
    }

    @Import({Ordinary.class, Crossing.class})
    static class UnlistedMvc {
        @Bean
        HandlerMapping opaque() {
            return new AbstractHandlerMapping() {
                @Override
                public int getOrder() {
                    return -5;
                }

                @Override
                protected @Nullable HttpRequestHandler getHandlerInternal(HttpServletRequest asked) {
                    return asked.getRequestURI().endsWith("/opaque")
                            ? (request, response) -> work(request.getHeader("Job"))
                            : null;
                }
            };
        }

        @Bean
        RouterFunction<ServerResponse> functional() {
            return RouterFunctions.route(request -> request.path().endsWith("/predicate"), request -> {
                work(request.headers().firstHeader("Job"));
                return ServerResponse.ok().build();
            });
        }

        @Bean
        ServletRegistrationBean<HttpServlet> legacy() {
            return new ServletRegistrationBean<>(
                    new HttpServlet() {
                        @Override
                        protected void doPost(HttpServletRequest request, HttpServletResponse response) {
                            work(request.getHeader("Job"));
                        }
                    },
                    "*.do");
        }
    }

    @Import({Ordinary.class, Crossing.class})
    static class UnlistedWebFlux {
        @Bean
        org.springframework.web.reactive.HandlerMapping opaque() {
            WebHandler handler = exchange -> Mono.fromRunnable(
                    () -> work(exchange.getRequest().getHeaders().getFirst("Job")));
            return new org.springframework.web.reactive.handler.AbstractHandlerMapping() {
                @Override
                public int getOrder() {
                    return -5;
                }

                @Override
                protected Mono<?> getHandlerInternal(ServerWebExchange exchange) {
                    return exchange.getRequest().getPath().value().endsWith("/opaque")
                            ? Mono.just(handler)
                            : Mono.empty();
                }
            };
        }

        @Bean
        org.springframework.web.reactive.function.server.RouterFunction<?> functional() {
            return org.springframework.web.reactive.function.server.RouterFunctions.route(
                    request -> request.path().endsWith("/predicate"), request -> {
                        work(request.headers().firstHeader("Job"));
                        return org.springframework.web.reactive.function.server.ServerResponse.ok()
                                .build();
                    });
        }
    }

    @EnableAutoConfiguration
    @Import({Orders.class, Plain.class, Shadowed.class, Streams.class, Sealed.class})
    static class Mvc {
        @Bean
        SimpleUrlHandlerMapping urls() {
            HttpRequestHandler handler = (request, response) -> {};
            return new SimpleUrlHandlerMapping(Map.of(
                    "/api/url", handler,
                    "/{tenant}/deep/hook", handler,
                    "/api/excluded/url", handler,
                    "/outside", handler));
        }

        @Bean("/api/bean")
        Controller byName() {
            return (request, response) -> null;
        }

        @Bean
        RouterFunction<ServerResponse> functional() {
            return RouterFunctions.route(
                            RequestPredicates.POST("/other").or(RequestPredicates.POST("/api/either")),
                            request -> ServerResponse.ok().build())
                    .andRoute(request -> false, request -> ServerResponse.ok().build());
        }

        /** Spring gives such a mapping none of the application's interceptors. */
        @Bean
        RequestMappingHandlerMapping second() {
            return new RequestMappingHandlerMapping() {
                @Override
                protected boolean isHandler(Class<?> type) {
                    return Plain.class.isAssignableFrom(type) || Shadowed.class.isAssignableFrom(type);
                }
            };
        }

        @Bean
        HandlerMapping opaque() {
            return request -> null;
        }

        @Bean
        ServletRegistrationBean<HttpServlet> soap() {
            return new ServletRegistrationBean<>(new HttpServlet() {}, "/api/soap/*");
        }

        @Bean
        ServletRegistrationBean<HttpServlet> console() {
            return new ServletRegistrationBean<>(new HttpServlet() {}, "/console/*");
        }
    }

    @EnableAutoConfiguration
    @Import({Orders.class, Plain.class, Streams.class})
    static class WebFlux {
        @Bean
        org.springframework.web.reactive.function.server.RouterFunction<?> functional() {
            return org.springframework.web.reactive.function.server.RouterFunctions.route()
                    .POST(
                            "/api/functional",
                            request -> org.springframework.web.reactive.function.server.ServerResponse.ok()
                                    .build())
                    .build();
        }

        @Bean
        org.springframework.web.reactive.HandlerMapping urls() {
            WebHandler handler = exchange -> Mono.empty();
            return new org.springframework.web.reactive.handler.SimpleUrlHandlerMapping(
                    Map.of("/api/url", handler, "/outside", handler));
        }

        @Bean
        org.springframework.web.reactive.result.method.RequestMappingInfoHandlerMapping second() {
            return new org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerMapping() {
                @Override
                protected boolean isHandler(Class<?> type) {
                    return Plain.class.isAssignableFrom(type);
                }
            };
        }

        @Bean
        org.springframework.web.reactive.HandlerMapping opaque() {
            return exchange -> Mono.empty();
        }
    }
}
