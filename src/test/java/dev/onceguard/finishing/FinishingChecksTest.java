package dev.onceguard.finishing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Idempotent;
import dev.onceguard.autoconfigure.OnceguardAutoConfiguration;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.math.BigDecimal;
import java.security.Principal;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.Period;
import java.util.Currency;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Scope;
import org.springframework.security.core.Authentication;
import org.springframework.security.oauth2.core.OAuth2AccessToken;
import org.springframework.web.multipart.MultipartFile;
import reactor.core.publisher.Mono;
import tools.jackson.databind.JsonNode;

/** What start-up refuses of {@code finishWithin} and {@code undoFor}. */
class FinishingChecksTest {
    record Form(String name, List<MultipartFile> files) {}

    record Line(
            UUID id,
            BigDecimal price,
            Currency currency,
            Period term,
            Optional<LocalDate> day,
            Set<DayOfWeek> days,
            Map<String, Object> extras,
            List<Line> parts) {}

    static class Plain {
        @Idempotent(value = "a", key = "#count", finishWithin = "${within:1h}")
        public void pay(int count, List<Line> lines, Principal buyer, JsonNode raw, byte[] bytes, Instant at) {}
    }

    static class Request {
        @Idempotent(value = "a", key = "1", finishWithin = "1h")
        public void pay(HttpServletRequest request) {}
    }

    static class Upload {
        @Idempotent(value = "a", key = "1", finishWithin = "1h")
        public void pay(Form form) {}
    }

    static class Login {
        @Idempotent(value = "a", key = "1", finishWithin = "1h")
        public void pay(Authentication login) {}
    }

    static class Token {
        @Idempotent(value = "a", key = "1", finishWithin = "1h")
        public void pay(OAuth2AccessToken token) {}
    }

    static class Async {
        @Idempotent(value = "a", key = "1", undoFor = IOException.class)
        public CompletableFuture<String> pay() {
            return new CompletableFuture<>();
        }
    }

    static class Reactive {
        @Idempotent(value = "a", key = "1", finishWithin = "1h")
        public Mono<String> pay() {
            return Mono.empty();
        }
    }

    static class Transactional {
        @Idempotent(value = "a", key = "1", finishWithin = "1h", transactional = true)
        public void pay() {}
    }

    static class InTransaction {
        @Idempotent(value = "a", key = "1", finishWithin = "1h")
        @org.springframework.transaction.annotation.Transactional
        public void pay() {}
    }

    static class Keyless {
        @Idempotent(value = "a", key = "1", undoFor = IOException.class, required = false)
        public void pay() {}
    }

    @Scope("prototype")
    static class Prototype {
        @Idempotent(value = "a", key = "1", finishWithin = "1h")
        public void pay() {}
    }

    private static ApplicationContextRunner with(Class<?> bean) {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(OnceguardAutoConfiguration.class))
                .withPropertyValues("onceguard.store=memory")
                .withUserConfiguration(bean);
    }

    @Test
    void plainDataPasses() {
        with(Plain.class).run(context -> assertThat(context).hasNotFailed());
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "Request | the parameter request is or holds a jakarta.servlet.http.HttpServletRequest",
                "Upload | the parameter form is or holds a org.springframework.web.multipart.MultipartFile",
                "Login | a login as a java.security.Principal",
                "Token | the parameter token",
                "Async | over when it returns",
                "Reactive | ReactiveIdempotencyGuard.blocking",
                "Transactional | use withTransactional on the step",
                "InTransaction | inside its @Transactional",
                "Keyless | need a key for every call",
                "Prototype | Make it a singleton"
            })
    void eachMisuseStopsStartUpAndNamesTheCure(String bean, String words) throws ClassNotFoundException {
        with(Class.forName(getClass().getName() + "$" + bean)).run(context -> assertThat(context)
                .getFailure()
                .hasStackTraceContaining(bean + ".pay cannot take effect")
                .hasStackTraceContaining(words));
    }
}
