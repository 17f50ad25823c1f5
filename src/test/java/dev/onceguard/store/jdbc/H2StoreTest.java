package dev.onceguard.store.jdbc;

class H2StoreTest extends JdbcContract {
    H2StoreTest() {
        super("h2");
    }
}
