package dev.onceguard.store.jdbc;

import org.junit.jupiter.api.Tag;

@Tag("full")
class MySqlStoreTest extends ServerContract {
    MySqlStoreTest() {
        super("mysql");
    }
}
