package dev.onceguard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.SharedRedis;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;

/** Several applications on one store. */
@Tag("full")
class KeyPrefixTest {
    @AutoClose
    private final Database database = new Database("h2");

    private final Operation order = Operation.of("order", UUID.randomUUID());

    @EnableAutoConfiguration
    static class Application {}

    @ParameterizedTest
    @ValueSource(strings = {"redis", "jdbc"})
    void applicationsReplayEachOthersAnswersUnlessTheirPrefixesDiffer(String store) {
        assertThat(Stream.of("shop:", "shop:", "bank:").map(prefix -> answeredBy(store, prefix)))
                .containsExactly("itself", "another", "itself");
    }

    private String answeredBy(String store, String prefix) {
        try (App app = App.start(
                Application.class,
                database.with(
                        SharedRedis.property(),
                        "spring.main.web-application-type=none",
                        "onceguard.store=" + store,
                        "onceguard.store-timeout=20s",
                        "onceguard.key-prefix=" + prefix))) {
            return app.bean(IdempotencyGuard.class)
                            .run(order, int.class, attempt -> 1)
                            .replayed()
                    ? "another"
                    : "itself";
        }
    }
}
