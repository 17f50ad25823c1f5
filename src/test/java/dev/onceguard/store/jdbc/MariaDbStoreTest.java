package dev.onceguard.store.jdbc;

import org.junit.jupiter.api.Tag;

@Tag("full")
class MariaDbStoreTest extends ServerContract {
    MariaDbStoreTest() {
        super("mariadb");
    }
}
