package example.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.testing.App;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.util.ClassUtils;

class WorkerTest {
    @Test
    void itIsGuardedWithNoWebRedisOrTransactionClasses() {
        assertThat(List.of(
                        "jakarta.servlet.Servlet",
                        "org.springframework.http.HttpStatus",
                        "org.springframework.data.redis.core.RedisTemplate",
                        "org.springframework.transaction.TransactionStatus",
                        "tools.jackson.databind.ObjectMapper"))
                .noneMatch(name -> ClassUtils.isPresent(name, null));
        try (App app = App.start(WorkerApplication.class, "onceguard.store=memory")) {
            WorkerApplication worker = app.bean(WorkerApplication.class);
            assertThat(List.of(worker.close("2030-01"), worker.close("2030-01")))
                    .containsOnly(List.of(new WorkerApplication.Report("2030-01", 1)));
        }
    }

    @ParameterizedTest
    @CsvSource({"redis, Add spring-boot-starter-data-redis", "jdbc, Add spring-boot-starter-jdbc"})
    void withNoUsableStoreStartUpSaysWhatToAdd(String store, String cure) {
        assertThatThrownBy(
                        () -> App.start(WorkerApplication.class, "onceguard.store=" + store, "logging.level.root=OFF"))
                .hasStackTraceContaining(cure);
    }
}
