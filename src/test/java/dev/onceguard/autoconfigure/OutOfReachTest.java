package dev.onceguard.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.App;
import jakarta.servlet.http.HttpServlet;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.web.HttpRequestHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.WebHandler;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.function.RequestPredicates;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.RouterFunctions;
import org.springframework.web.servlet.function.ServerResponse;
import org.springframework.web.servlet.handler.SimpleUrlHandlerMapping;
import org.springframework.web.servlet.mvc.Controller;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import reactor.core.publisher.Mono;

/** Whatever answers a request that a rule covers, and is out of the guard's reach, is named at start-up. */
@ExtendWith(OutputCaptureExtension.class)
class OutOfReachTest {
    private static final Pattern NAMED = Pattern.compile("covers (.*), which runs unguarded");
    private static final String LOGGERS = "management.endpoints.web.exposure.include=health,loggers";

    private static List<String> namedBy(Class<?> source, CapturedOutput output, String... properties) {
        Stream<String> common = Stream.of(
                "onceguard.store=memory",
                "onceguard.routes[0].type=api",
                "onceguard.routes[0].paths=/api/**,/actuator/**",
                "onceguard.routes[0].exclude=/api/excluded/**");
        App.start(source, Stream.concat(common, Stream.of(properties)).toArray(String[]::new))
                .close();
        return NAMED.matcher(output.getAll())
                .results()
                .map(found -> found.group(1).replace(OutOfReachTest.class.getName() + "$", ""))
                .toList();
    }

    @Test
    void underSpringMvc(CapturedOutput output) {
        assertThat(namedBy(Mvc.class, output, LOGGERS))
                .containsExactlyInAnyOrder(
                        "the route /api/url",
                        "the route /api/bean",
                        "the route /{tenant}/deep/hook",
                        "the route /api/either, /other",
                        "the route /**",
                        "the route /actuator/loggers/{name}",
                        "the route /api/plain",
                        "Orders.order",
                        "the servlet soap",
                        "whatever the handler mapping opaque serves");
    }

    @Test
    void underWebFlux(CapturedOutput output) {
        assertThat(namedBy(WebFlux.class, output, LOGGERS, "spring.main.web-application-type=reactive"))
                .containsExactlyInAnyOrder(
                        "the route /api/url",
                        "the route /actuator/loggers/{name}",
                        "the route /api/plain",
                        "whatever the handler mapping opaque serves");
    }

    @ParameterizedTest
    @ValueSource(strings = {"servlet", "reactive"})
    void anOrdinaryApplicationGetsNoWarning(String stack, CapturedOutput output) {
        assertThat(namedBy(
                        Ordinary.class,
                        output,
                        "spring.main.web-application-type=" + stack,
                        "logging.level.dev.onceguard=INFO",
                        "springdoc.api-docs.enabled=" + stack.equals("servlet"),
                        "spring.web.resources.add-mappings=" + stack.equals("servlet"),
                        "server.servlet.register-default-servlet=true",
                        "onceguard.routes[0].paths=/**",
                        "onceguard.routes[0].methods=GET,POST,PUT,PATCH,DELETE",
                        "onceguard.routes[0].exclude=/actuator/**"))
                .isEmpty();
        assertThat(output).contains("guards 1 handler as api");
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

    @EnableAutoConfiguration
    @Import(Orders.class)
    static class Ordinary {}

    @EnableAutoConfiguration
    @Import({Orders.class, Plain.class})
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
                    return Plain.class.isAssignableFrom(type) || Orders.class.isAssignableFrom(type);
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
    @Import({Orders.class, Plain.class})
    static class WebFlux {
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
