package dev.onceguard.engine;

import org.junit.jupiter.api.Tag;

/** Its store costs nothing, so it has the largest numbers. */
@Tag("full")
class RecordStoreEngineTest extends EngineContract {
    @Override
    Site site() {
        return new RowSite();
    }

    @Override
    int manySteps() {
        return 10_000;
    }

    @Override
    int manyDue() {
        return 3000;
    }
}
