package dev.onceguard.store.jdbc;

import dev.onceguard.testing.Database;
import org.junit.jupiter.api.Tag;

@Tag("full")
class MariaDbStoreTest extends ServerContract {
    MariaDbStoreTest() {
        super(new Database("mariadb"));
    }
}
