package dev.onceguard.finishing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.Operation;
import dev.onceguard.Operations;
import dev.onceguard.Operations.State;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Job;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;

/** What an application may cancel, and which keys are dated. */
class DeclaredTypesTest {
    @EnableAutoConfiguration
    static class Worker {
        @Idempotent(value = "place_order", key = "#id")
        public int place(String id) {
            return Job.named(id).run("");
        }
    }

    @AutoClose
    static final App app = App.start(
            Worker.class,
            "spring.main.web-application-type=none",
            "onceguard.store=memory",
            "onceguard.business-types=ship",
            "onceguard.refuse-late-keys=true");

    private final Operations operations = app.bean(Operations.class);
    private final String key = UUID.randomUUID().toString();

    @Test
    void aMisspeltTypeIsAnError() {
        app.bean(Worker.class).place(key);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> operations.cancel("place-order", null, key))
                .withMessageContaining("onceguard.business-types=place-order");
        assertThatIllegalArgumentException().isThrownBy(() -> operations.status("place-order", null, key));
        assertThat(operations.cancel("place_order", null, key).state()).isEqualTo(State.DONE);
    }

    @Test
    void trafficDeclaresNoType() {
        app.bean(IdempotencyGuard.class).run(Operation.of("mail", key), int.class, attempt -> 1);

        assertThatIllegalArgumentException().isThrownBy(() -> operations.cancel("mail", null, key));
    }

    @Test
    void plainCodesKeysHaveNoCallerEvenBeforeItHasRun() {
        assertThatIllegalArgumentException().isThrownBy(() -> operations.cancel("ship", "ann", key));
        assertThat(operations.cancel("ship", null, key).state()).isEqualTo(State.CANCELLED);
    }

    @Test
    void aComputedKeyIsNotDated() {
        assertThat(app.bean(Worker.class).place(Keys.madeAgo(Duration.ofDays(2))))
                .isOne();
        assertThat(operations
                        .cancel("place_order", null, Keys.madeAgo(Duration.ofDays(2)))
                        .state())
                .isEqualTo(State.CANCELLED);
    }
}
