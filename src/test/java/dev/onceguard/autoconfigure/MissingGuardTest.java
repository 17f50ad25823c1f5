package dev.onceguard.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.Idempotent;
import dev.onceguard.testing.App;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Import;

/** Annotations in a context that lacks the auto-configuration, as this test's own does. */
@ExtendWith(OutputCaptureExtension.class)
@SpringBootTest(
        classes = MissingGuardTest.Mails.class,
        webEnvironment = SpringBootTest.WebEnvironment.NONE,
        properties = "spring.config.name=none")
class MissingGuardTest {
    private static final String NO_WEB = "spring.main.web-application-type=none";
    private static final String NAMED = "no effect on " + Mails.class.getName() + ".send";

    @Test
    void anApplicationStopsWithItsMethodsAndACureThatWorks() {
        assertThatThrownBy(() -> App.start(Mails.class, NO_WEB).close())
                .hasMessageContainingAll(NAMED, "@ImportAutoConfiguration");
        try (App app = App.start(Cured.class, NO_WEB, "onceguard.store=memory")) {
            assertThat(app.bean(Mails.class).send("1"))
                    .isEqualTo(app.bean(Mails.class).send("1"));
        }
    }

    @Test
    void oneThatHasTurnedTheGuardOffStarts(CapturedOutput log) {
        App.start(Mails.class, NO_WEB, "onceguard.enabled=false").close();
        assertThat(log).contains(NAMED);
    }

    @Test
    void aTestSliceStarts(@Autowired Mails mails) {
        assertThat(mails.send("1")).isNotEqualTo(mails.send("1"));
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
