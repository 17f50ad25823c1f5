package dev.onceguard.store.jdbc;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Locale;
import lombok.RequiredArgsConstructor;
import org.springframework.jdbc.core.JdbcTemplate;

/** All that differs between databases. Times are epoch milliseconds on the database's clock, free of time zones. */
@RequiredArgsConstructor
enum Dialect {
    // now() would stand still within a transaction.
    POSTGRESQL(
            "CAST(date_part('epoch', clock_timestamp()) * 1000 AS BIGINT)",
            "INSERT %s ON CONFLICT DO NOTHING",
            "SELECT pg_is_in_recovery()"),
    MYSQL(
            "(TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(3)) DIV 1000)",
            "INSERT IGNORE %s",
            // An Aurora reader has only the second.
            "SELECT @@read_only <> 0 OR @@innodb_read_only <> 0"),
    H2("CAST(EXTRACT(EPOCH FROM CURRENT_TIMESTAMP(3)) * 1000 AS BIGINT)", "INSERT %s", "SELECT READONLY()");

    // Room for the rest of the statement that stores an answer.
    private static final int STATEMENT_BYTES = 1024;
    // No server in use has a limit below this, so a small answer costs no question.
    private static final int SMALLEST_PACKET = 64 * 1024;

    final String now;

    /** An insert whose conflict is no error, since the server and the driver would log the key. */
    final String quietInsert;

    final String isReplica;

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

    /**
     * The prefix that lets an update reach a row which is newer than its transaction's snapshot. InnoDB allows that by
     * itself, unless MariaDB's snapshot isolation is on. The other databases have no such prefix.
     */
    String pastSnapshot(JdbcTemplate sql) {
        String isOn = "SHOW VARIABLES WHERE Variable_name = 'innodb_snapshot_isolation' AND Value = 'ON'";
        return this == MYSQL && !sql.queryForList(isOn).isEmpty()
                ? "SET STATEMENT innodb_snapshot_isolation = OFF FOR "
                : "";
    }

    /** It is asked beforehand, because a statement that is too large costs the connection and its transaction. */
    boolean accepts(JdbcTemplate sql, int bytes) {
        // A driver may send each byte as two, escaped or in hex.
        long packet = 2L * bytes + STATEMENT_BYTES;
        return this != MYSQL
                || packet <= SMALLEST_PACKET
                || packet <= requireNonNull(sql.queryForObject("SELECT @@max_allowed_packet", Long.class));
    }

    /**
     * Whether to leave the schema file out. PostgreSQL locks the table before it sees that an index exists. That lock waits
     * for a vacuum or a long transaction, and every write then waits behind it. The others can always run their files.
     */
    boolean skipsSchemaFile(JdbcTemplate sql) {
        String indexes =
                "SELECT indexname FROM pg_indexes WHERE schemaname = current_schema() AND tablename = 'onceguard_record'";
        return this == POSTGRESQL
                && sql.queryForList(indexes, String.class)
                        .containsAll(List.of("onceguard_record_live", "onceguard_record_expiry"));
    }

    /** A parameter that is text, where nothing around it says so. PostgreSQL's driver may be set to leave its type open. */
    String text(String parameter) {
        return this == POSTGRESQL ? "CAST(" + parameter + " AS TEXT)" : parameter;
    }

    /**
     * The table, for a statement that changes rows by their ids. InnoDB locks all that it looks at, and if left to choose it
     * may look by another column of the condition. It would then wait for other rows, and hold up inserts beside them.
     */
    String byId() {
        return this == MYSQL ? "onceguard_record FORCE INDEX (PRIMARY)" : "onceguard_record";
    }

    /** MySQL takes a hint only where it could delete from several tables. */
    String deleteById() {
        return (this == MYSQL ? "DELETE onceguard_record FROM " : "DELETE FROM ") + byId();
    }

    /** H2 knows no LIMIT in some of its modes. */
    String first(int rows) {
        return this == MYSQL ? " LIMIT " + rows : " FETCH FIRST " + rows + " ROWS ONLY";
    }

    /** MySQL cannot insert without waiting for a lock on the row that is in the way, and does not say which rows a statement wrote. */
    boolean takesBatches() {
        return this == POSTGRESQL;
    }

    String schemaFile() {
        return "dev/onceguard/store/jdbc/schema-" + name().toLowerCase(Locale.ROOT) + ".sql";
    }
}
