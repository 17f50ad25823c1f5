package dev.onceguard.service.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.service.OnceguardApplication;
import dev.onceguard.testing.App;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Reply;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("full")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class TwoProcessesTest {
    private final RedisProcess redis = new RedisProcess();
    private final Database database = new Database("postgresql");
    private final String[] properties = {
        redis.property(), "spring.datasource.url=" + database.url(), LabCalls.NO_POLLING
    };
    private final App one = App.start(OnceguardApplication.class, properties);
    private final AppProcess two =
            AppProcess.of(OnceguardApplication.class, properties).ready();

    @AfterAll
    void stop() {
        two.close();
        one.close();
        database.close();
        redis.close();
    }

    @ParameterizedTest
    @CsvSource({"synchronized, 200", "token-lock, 409 duplicate", "business-lock, 409 duplicate", "lua, 409 duplicate"})
    void aJvmLockStopsHoldingOnRedis(String strategy, String second) {
        assertThat(LabCalls.spend(two, strategy).outcome()).isEqualTo("200");
        Call call = LabCalls.spend(one, strategy);
        assertThat(LabCalls.raceAtRedis(redis, call, call.at(two.port()))).containsExactlyInAnyOrder("200", second);
    }

    @ParameterizedTest
    @CsvSource({"check-then-insert, 200", "unique-index, 409 duplicate", "row-lock, 409 duplicate"})
    void aJvmLockStopsHoldingOnTheDatabase(String strategy, String second) throws SQLException {
        Call call = LabCalls.spend(one, strategy);
        try (Connection latch = DriverManager.getConnection(database.url());
                Statement statement = latch.createStatement()) {
            latch.setAutoCommit(false);
            statement.execute("LOCK TABLE lab_tokens, lab_unique_spends, lab_plain_spends IN EXCLUSIVE MODE");
            List<CompletableFuture<Reply>> replies =
                    List.of(call.start(), call.at(two.port()).start());
            await().until(() -> database.count("SELECT COUNT(*) FROM pg_locks WHERE NOT granted") == 2);
            latch.commit();
            assertThat(replies).extracting(reply -> reply.join().outcome()).containsExactlyInAnyOrder("200", second);
        }
    }
}
