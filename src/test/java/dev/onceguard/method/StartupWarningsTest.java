package dev.onceguard.method;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Idempotent;
import dev.onceguard.autoconfigure.OnceguardAutoConfiguration;
import dev.onceguard.testing.App;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Import;

@ExtendWith(OutputCaptureExtension.class)
class StartupWarningsTest {
    private static final String[] NO_WEB = {"spring.main.web-application-type=none", "onceguard.store=memory"};

    @Test
    void thatCureWorks(CapturedOutput log) {
        try (App app = App.start(Cured.class, NO_WEB)) {
            assertThat(app.bean(Mails.class).send("1"))
                    .isEqualTo(app.bean(Mails.class).send("1"));
        }
        assertThat(log).doesNotContain("no effect");
    }

    @ImportAutoConfiguration(OnceguardAutoConfiguration.class)
    @Import(Mails.class)
    static class Cured {}

    static class Mails {
        @Idempotent(value = "notify", key = "#id")
        public UUID send(String id) {
            return UUID.randomUUID();
        }
    }
}
