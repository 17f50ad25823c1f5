package dev.onceguard.finishing;

import org.junit.jupiter.api.Tag;

@Tag("full")
class PostgresFinishingTest extends JdbcFinishingTest {
    @Override
    String kind() {
        return "postgresql";
    }
}
