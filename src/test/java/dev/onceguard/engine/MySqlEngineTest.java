package dev.onceguard.engine;

import dev.onceguard.testing.Database;
import org.junit.jupiter.api.Tag;

@Tag("full")
class MySqlEngineTest extends EngineContract {
    @Override
    Site site() {
        return new SqlSite(new Database("mysql"));
    }
}
