package dev.onceguard.store.jdbc;

import dev.onceguard.testing.Database;
import org.junit.jupiter.api.Tag;

@Tag("full")
class MySqlStoreTest extends ServerContract {
    MySqlStoreTest() {
        super(new Database("mysql"));
    }
}
