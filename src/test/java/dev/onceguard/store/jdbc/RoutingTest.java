package dev.onceguard.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.Database;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.jdbc.datasource.lookup.IsolationLevelDataSourceRouter;

@Tag("full")
class RoutingTest {
    /** An Aurora reader is set up this way. */
    @ParameterizedTest
    @ValueSource(strings = {"mysql", "mariadb"})
    void aServerWhoseInnoDbAloneIsReadOnlyCountsAsAReplica(String kind) {
        try (Database writer = new Database("h2");
                Database reader = new Database(kind)) {
            AbstractRoutingDataSource router = new IsolationLevelDataSourceRouter();
            router.setDefaultTargetDataSource(new DriverManagerDataSource(writer.url()));
            router.setTargetDataSources(Map.of(
                    "ISOLATION_READ_COMMITTED",
                    new DriverManagerDataSource(reader.url().replace("&createDatabaseIfNotExist=true", ""))));
            router.afterPropertiesSet();
            assertThat(Routing.writesToSeveralDatabases(router)).isTrue();

            reader.restartWith("--innodb-read-only=ON");

            assertThat(reader.count("SELECT @@read_only <> 0")).isZero();
            // A query that failed would also leave the reader out.
            assertThat(reader.sql()
                            .sql(Dialect.MYSQL.isReplica)
                            .query(Boolean.class)
                            .single())
                    .isTrue();
            assertThat(Routing.writesToSeveralDatabases(router)).isFalse();
        }
    }
}
