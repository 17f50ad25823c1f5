package dev.onceguard.store.jdbc;

import dev.onceguard.testing.Database;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

/** The contract on databases with settings that change what a statement means. */
@Tag("full")
class ConfiguredDatabasesTest {
    /** Its driver leaves the type of a text open, and its collation reads digits as a number. */
    @Nested
    class PostgresWithOpenTypesAndNumericOrder extends ServerContract {
        PostgresWithOpenTypesAndNumericOrder() {
            super(new Database(
                    "postgresql", "&stringtype=unspecified", "--locale-provider=icu", "--icu-locale=en-u-kn-true"));
        }
    }

    @Nested
    class H2AsPostgres extends JdbcContract {
        H2AsPostgres() {
            super(new Database("h2", ";MODE=PostgreSQL;DATABASE_TO_LOWER=TRUE;DEFAULT_NULL_ORDERING=HIGH"));
        }
    }

    @Nested
    class H2AsOracle extends JdbcContract {
        H2AsOracle() {
            super(new Database("h2", ";MODE=Oracle"));
        }
    }

    @Nested
    class H2AsSqlServer extends JdbcContract {
        H2AsSqlServer() {
            super(new Database("h2", ";MODE=MSSQLServer"));
        }
    }

    @Nested
    class H2AsMySql extends JdbcContract {
        H2AsMySql() {
            super(new Database("h2", ";MODE=MySQL"));
        }
    }
}
