package dev.onceguard.test;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.TokenGenerator;
import dev.onceguard.autoconfigure.OnceguardAutoConfiguration;
import dev.onceguard.spi.RecordStore;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.Assert;

/** One instance of an application that has nothing but Onceguard and the store under test. */
final class Instance implements AutoCloseable {
    static final String TYPE = "order";

    private final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();

    Instance(RecordStore store, String keyPrefix) {
        Map<String, Object> properties = Map.of(
                "onceguard.key-prefix",
                keyPrefix,
                "onceguard.business-types",
                TYPE,
                "onceguard.retention",
                "10m",
                "onceguard.store-timeout",
                "10s");
        context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("contract", properties));
        // Spring does not close an object that it is given ready made, so the store stays the test's.
        context.getBeanFactory().registerSingleton("storeUnderTest", store);
        context.register(Checkout.class, OnceguardAutoConfiguration.class);
        context.refresh();
    }

    /** Starts its background. */
    void becomeReady() {
        context.publishEvent(new ApplicationReadyEvent(new SpringApplication(), new String[0], context, Duration.ZERO));
    }

    Checkout checkout() {
        return context.getBean(Checkout.class);
    }

    /** Work that fails after its first step, on its first try. */
    static class Checkout {
        private final CompletableFuture<String> saved = new CompletableFuture<>();
        private final Steps steps;
        private final IdempotencyGuard guard;

        Checkout(Steps steps, IdempotencyGuard guard) {
            this.steps = steps;
            this.guard = guard;
        }

        @Idempotent(value = "checkout", key = "'one'", finishWithin = "5m")
        public void pay() {
            int number = guard.currentAttempt().number();
            String charge = steps.run(Step.of("charge", String.class), attempt -> "charged on try " + number);
            Assert.state(number > 1, "The first try fails");
            steps.runWithoutResult(Step.of("save"), attempt -> saved.complete(charge));
        }

        public CompletableFuture<String> saved() {
            return saved;
        }
    }

    IdempotencyGuard guard() {
        return context.getBean(IdempotencyGuard.class);
    }

    TokenGenerator tokens() {
        return context.getBean(TokenGenerator.class);
    }

    Steps steps() {
        return context.getBean(Steps.class);
    }

    @Override
    public void close() {
        context.close();
    }
}
