package dev.onceguard.senders;

import dev.onceguard.testing.Database;
import org.junit.jupiter.api.AutoClose;

class H2SendersTest extends SharedStoreContract {
    @AutoClose
    private final Database database = new Database("h2");

    @Override
    String[] store() {
        return database.with();
    }
}
