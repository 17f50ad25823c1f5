package dev.onceguard.engine;

/** Its store costs nothing, so it has the largest numbers. */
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
