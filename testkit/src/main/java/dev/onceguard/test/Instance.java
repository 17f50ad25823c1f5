package dev.onceguard.test;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Steps;
import dev.onceguard.TokenGenerator;
import dev.onceguard.autoconfigure.OnceguardAutoConfiguration;
import dev.onceguard.spi.RecordStore;
import java.util.Map;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;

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
        context.register(OnceguardAutoConfiguration.class);
        context.refresh();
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
