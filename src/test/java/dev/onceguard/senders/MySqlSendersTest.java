package dev.onceguard.senders;

import dev.onceguard.testing.Database;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;

@Tag("full")
class MySqlSendersTest extends SharedStoreContract {
    @AutoClose
    private final Database database = new Database("mysql");

    @Override
    String[] store() {
        return database.with();
    }
}
