package dev.onceguard.store.jdbc;

import dev.onceguard.testing.Database;

class H2StoreTest extends JdbcContract {
    H2StoreTest() {
        super(new Database("h2"));
    }
}
