package dev.onceguard.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.store.BlockingStore;
import dev.onceguard.store.StoreException;
import dev.onceguard.testing.Database;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

@Tag("full")
class ReadOnlyDatabaseTest {
    @AutoClose
    private final Database database = new Database("postgresql");

    @Test
    void healthFailsWhileTheDatabaseTakesNoWrites() {
        try (BlockingStore store = new BlockingStore(new JdbcStore(
                new DriverManagerDataSource(database.url()), "", Duration.ofSeconds(10), true, Duration.ofHours(1)))) {
            assertThat(store.describe()).containsEntry("database", "PostgreSQL");
            assertThat(database.count("SELECT COUNT(*) FROM onceguard_record")).isZero();

            database.sql()
                    .sql("ALTER DATABASE postgres SET default_transaction_read_only = on")
                    .update();
            assertThatThrownBy(store::describe)
                    .isInstanceOf(StoreException.class)
                    .hasMessageContaining("read-only");
        }
    }
}
