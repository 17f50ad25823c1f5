package dev.onceguard.engine;

import dev.onceguard.testing.Database;

class H2EngineTest extends EngineContract {
    @Override
    Site site() {
        return new SqlSite(new Database("h2"));
    }
}
