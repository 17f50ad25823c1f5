package dev.onceguard.observe;

import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.testing.App;
import dev.onceguard.testing.ReactiveServer;
import dev.onceguard.testing.StoreInterceptor;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configuration.EnableWebSecurity;
import org.springframework.security.config.annotation.web.reactive.EnableWebFluxSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.userdetails.MapReactiveUserDetailsService;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.server.SecurityWebFilterChain;

/** Payments that can be left in each state, behind Spring Security with CSRF protection and a strict content security policy. */
@EnableAutoConfiguration
@Import({OnCallApp.Desk.class, OnCallApp.Servlet.class, OnCallApp.Reactive.class})
class OnCallApp {
    private static final String POLICY =
            "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; base-uri 'none'; require-trusted-types-for 'script'";
    private static final UserDetails OLGA =
            User.withUsername("olga").password("{noop}secret").build();

    record Charge(String id, long amount) {}

    static final class Down extends RuntimeException {}

    /** The keys whose provider is down. */
    static final Set<String> DOWN = ConcurrentHashMap.newKeySet();

    /** While it is set, the store's writes land and get no reply. */
    static final AtomicBoolean MUTE = new AtomicBoolean();

    @Bean
    static StoreInterceptor muting() {
        return new StoreInterceptor(call -> {
            Object reply = call.proceed();
            return MUTE.get() && call.getMethod().getName().equals("swap") ? new CompletableFuture<>() : reply;
        });
    }

    static App start(String[] store, String... more) {
        return App.start(
                OnCallApp.class,
                Stream.of(
                                Stream.of(store),
                                Stream.of(
                                        "onceguard.key-prefix=" + UUID.randomUUID() + ":",
                                        "onceguard.finishing.threads=0",
                                        "onceguard.store-timeout=3s",
                                        "logging.level.dev.onceguard=ERROR",
                                        "logging.level.dev.onceguard.engine=INFO",
                                        "management.endpoints.web.exposure.include=onceguard",
                                        "management.endpoint.onceguard.access=unrestricted"),
                                Stream.of(more))
                        .flatMap(part -> part)
                        .toArray(String[]::new));
    }

    @RequiredArgsConstructor
    static class Desk {
        private final Steps steps;

        @Idempotent(value = "finishing", key = "#key", finishWithin = "1h")
        public String finishing(String key, String card) {
            steps.run(
                    Step.of("charge", Charge.class).withUndo((made, attempt) -> {}),
                    attempt -> new Charge("secret result", 1));
            throw new IllegalStateException("secret message");
        }

        @Idempotent(value = "ordering", key = "#key", finishWithin = "1h")
        public String ordering(String key) {
            return steps.run(
                    Step.of("save", String.class).withOnCrash(OnCrash.RERUN).withUndo((made, attempt) -> {}),
                    attempt -> {
                        if (DOWN.contains(key)) {
                            throw new IllegalStateException(new Down());
                        }
                        return "saved";
                    });
        }

        @Idempotent(value = "charging", key = "#key", finishWithin = "1h")
        public Charge charging(String key) {
            return steps.run(Step.of("charge", Charge.class).withUndo((made, attempt) -> {}), attempt -> {
                throw new UncheckedIOException(new SocketTimeoutException());
            });
        }

        @Idempotent(value = "paying", key = "#key")
        public Charge paying(String key, String step) {
            return steps.run(Step.of(step, Charge.class), attempt -> {
                throw new UncheckedIOException(new SocketTimeoutException());
            });
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @EnableWebSecurity
    static class Servlet {
        @Bean
        SecurityFilterChain security(HttpSecurity http) {
            return http.authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
                    .formLogin(Customizer.withDefaults())
                    .httpBasic(Customizer.withDefaults())
                    .userDetailsService(new InMemoryUserDetailsManager(OLGA))
                    .headers(headers -> headers.contentSecurityPolicy(policy -> policy.policyDirectives(POLICY)))
                    .build();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @EnableWebFluxSecurity
    @Import(ReactiveServer.class)
    static class Reactive {
        @Bean
        MapReactiveUserDetailsService users() {
            return new MapReactiveUserDetailsService(OLGA);
        }

        @Bean
        SecurityWebFilterChain security(ServerHttpSecurity http) {
            return http.authorizeExchange(requests -> requests.anyExchange().authenticated())
                    .formLogin(Customizer.withDefaults())
                    .httpBasic(Customizer.withDefaults())
                    .headers(headers -> headers.contentSecurityPolicy(policy -> policy.policyDirectives(POLICY)))
                    .build();
        }
    }
}
