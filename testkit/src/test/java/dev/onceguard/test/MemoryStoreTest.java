package dev.onceguard.test;

import dev.onceguard.spi.RecordStore;
import dev.onceguard.store.rows.MemoryStore;
import org.junit.jupiter.api.AfterAll;

class MemoryStoreTest extends RecordStoreContract {
    // Its clock is a day behind, since the contract must take its times from the store alone.
    private static final MemoryStore STORE = new MemoryStore(64 << 20, () -> System.currentTimeMillis() - 86_400_000);

    @Override
    protected RecordStore store() {
        return STORE;
    }

    @AfterAll
    static void close() {
        STORE.close();
    }
}
