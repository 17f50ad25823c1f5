package dev.onceguard.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.Database;
import dev.onceguard.testing.Together;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** What {@code initialize-schema=always} does to a PostgreSQL table that is already there. */
@Tag("full")
class SchemaTest {
    private static final String VACUUMS = " FROM pg_stat_progress_vacuum WHERE relid = 'onceguard_record'::regclass";

    @AutoClose
    private final Database database = new Database("postgresql");

    @Test
    void anInstanceThatStartsDuringAVacuumHoldsUpNoWrite() {
        start();
        assertThat(insert(1, 100_000)).isPositive();
        database.sql().sql("ALTER ROLE test SET vacuum_cost_delay = 100").update();
        database.sql().sql("ALTER ROLE test SET vacuum_cost_limit = 1").update();
        database.sql().sql("ALTER ROLE test SET lock_timeout = '30s'").update();
        CompletableFuture<Void> vacuum = Together.inBackground(
                () -> database.sql().sql("VACUUM onceguard_record").update());
        await().until(() -> database.count("SELECT COUNT(*)" + VACUUMS) == 1);

        CompletableFuture<Void> starting = Together.inBackground(this::start);
        await().until(() -> starting.isDone() || database.hasLockWait());

        assertThat(database.hasLockWait())
                .as("a wait that every write would queue behind")
                .isFalse();
        assertThat(starting).isCompleted();
        assertThat(insert(0, 0)).isOne();
        assertThat(vacuum).isNotDone();
    }

    @Test
    void anIndexThatIsMissingIsStillMade() {
        start();
        database.sql().sql("DROP INDEX onceguard_record_expiry").update();

        start();

        assertThat(database.count("SELECT COUNT(*) FROM pg_indexes WHERE tablename = 'onceguard_record'"))
                .isEqualTo(3);
    }

    @Test
    void aUserWhoMayNotMakeTheTableIsToldSoAndCanUseOneThatIsThere() {
        database.sql().sql("CREATE ROLE clerk LOGIN").update();
        DataSource clerks = new DriverManagerDataSource(database.url().replace("user=test", "user=clerk"));
        assertThatThrownBy(() -> Schema.prepare(clerks, true)).hasMessageContaining("permission denied for schema");

        start();
        assertThatThrownBy(() -> Schema.prepare(clerks, true)).hasMessageContaining("permission denied for table");

        database.sql()
                .sql("GRANT ALL ON onceguard_record TO clerk; DROP INDEX onceguard_record_expiry")
                .update();
        assertThat(Schema.prepare(clerks, true).dialect).isEqualTo(Dialect.POSTGRESQL);
    }

    private void start() {
        Schema.prepare(new DriverManagerDataSource(database.url()), true);
    }

    private int insert(int first, int last) {
        return database.sql()
                .sql("INSERT INTO onceguard_record"
                        + " (id, format, state, attempt, lease_end, expires_at, token_life, retention, started_at)"
                        + " SELECT n, 1, 'D', 1, 0, 0, 0, 0, 0 FROM generate_series(?, ?) n")
                .params(first, last)
                .update();
    }
}
