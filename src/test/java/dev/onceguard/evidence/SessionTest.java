package dev.onceguard.evidence;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Idempotent;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import jakarta.servlet.http.HttpSession;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.session.FlushMode;
import org.springframework.session.jdbc.config.annotation.web.http.EnableJdbcHttpSession;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/** Spring Session commits on the work's thread, whenever the work touches its session. */
@Tag("full")
class SessionTest {
    @EnableAutoConfiguration
    @EnableJdbcHttpSession(flushMode = FlushMode.IMMEDIATE)
    @RestController
    static class Shop {
        @Idempotent("work")
        @PostMapping("/work")
        int work(@RequestHeader String job, HttpSession session) {
            session.setAttribute("seen", job);
            return Job.named(job).run("fail");
        }
    }

    @Test
    void aSessionsTransactionIsNoEvidence() {
        try (App app = App.start(
                Shop.class,
                "onceguard.store=memory",
                "spring.datasource.url=jdbc:h2:mem:" + UUID.randomUUID(),
                "spring.sql.init.schema-locations=classpath:org/springframework/session/jdbc/schema-h2.sql")) {
            Call call = Job.create().at(app, "/work");

            assertThat(List.of(call.outcome(), call.outcome())).containsExactly("500", "500");
        }
    }
}
