package dev.onceguard.senders;

import dev.onceguard.testing.Database;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;

@Tag("full")
class PostgresSendersTest extends SharedStoreContract {
    @AutoClose
    private final Database database = new Database("postgresql");

    @Override
    String[] store() {
        return database.with();
    }
}
