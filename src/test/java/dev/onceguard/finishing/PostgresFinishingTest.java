package dev.onceguard.finishing;

class PostgresFinishingTest extends JdbcFinishingTest {
    @Override
    String kind() {
        return "postgresql";
    }
}
