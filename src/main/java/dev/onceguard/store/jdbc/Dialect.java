package dev.onceguard.store.jdbc;

import java.util.Locale;
import lombok.RequiredArgsConstructor;

/** All that differs between databases. Times are epoch milliseconds on the database's clock, free of time zones. */
@RequiredArgsConstructor
enum Dialect {
    // now() would stand still within a transaction.
    POSTGRESQL("CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)", "INSERT %s ON CONFLICT DO NOTHING"),
    MYSQL("(TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(3)) DIV 1000)", "INSERT IGNORE %s"),
    H2("CAST(EXTRACT(EPOCH FROM CURRENT_TIMESTAMP(3)) * 1000 AS BIGINT)", "INSERT %s");

    final String now;

    /** An insert whose conflict is no error, since the server and the driver would log the key. */
    final String quietInsert;

    static Dialect of(String product) {
        return switch (product) {
            case "PostgreSQL" -> POSTGRESQL;
            case "MySQL", "MariaDB" -> MYSQL;
            case "H2" -> H2;
            default ->
                throw new IllegalStateException(
                        "onceguard.store=jdbc needs PostgreSQL, MySQL, MariaDB or H2, and not " + product);
        };
    }

    String schemaFile() {
        return "dev/onceguard/store/jdbc/schema-" + name().toLowerCase(Locale.ROOT) + ".sql";
    }
}
