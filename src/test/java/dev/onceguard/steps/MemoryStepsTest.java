package dev.onceguard.steps;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Step;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Job;
import java.util.List;
import java.util.UUID;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.system.CapturedOutput;

class MemoryStepsTest extends JournalContract {
    @RequiredArgsConstructor
    static final class FromAnSdk {
        private final String id;
        private final int amount;

        public String getId() {
            return id + amount;
        }
    }

    static final class Fluent {
        private final String id = UUID.randomUUID().toString();

        String id() {
            return id;
        }
    }

    @Test
    void aResultThatARetryCouldNotUseIsLoggedOnTheHappyPath(CapturedOutput log) {
        attempt(
                5,
                () -> steps.run(Step.of("sdk", FromAnSdk.class), attempt -> new FromAnSdk("ch", 1))
                                .getId()
                        + steps.run(Step.of("fluent", Fluent.class), attempt -> new Fluent())
                                .id()
                        + steps.run(Step.of("fine", Charge.class), attempt -> new Charge("ch", null, null)));
        assertThat(log.getAll())
                .contains("FromAnSdk does not come back", "Fluent does not come back")
                .doesNotContain("Charge does not come back");
    }

    @Override
    String[] store() {
        return new String[] {"onceguard.store=memory"};
    }

    @Test
    void withTheGuardOffAStepSimplyRuns() {
        try (App off =
                App.start(Application.class, "onceguard.enabled=false", "spring.main.web-application-type=none")) {
            Application bean = off.bean(Application.class);
            assertThat(List.of(bean.listen(job, Job.create(), ""), bean.listen(job, Job.create(), "")))
                    .last()
                    .asString()
                    .endsWith("2");
            assertThat(List.of(bean.save("id"), app.bean(Application.class).save(null)))
                    .as("with its transaction, as with no key")
                    .containsOnly(true);
        }
    }
}
