package dev.onceguard.store.jdbc;

import org.junit.jupiter.api.Tag;

@Tag("full")
class PostgresStoreTest extends JdbcContract {
    PostgresStoreTest() {
        super("postgresql");
    }
}
