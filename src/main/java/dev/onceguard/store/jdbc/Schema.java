package dev.onceguard.store.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.jdbc.datasource.init.ScriptException;

/** Creates the table if it is asked to, and stops start-up if the table is missing. */
final class Schema {
    private Schema() {}

    static Table prepare(DataSource dataSource, boolean create) {
        try (Connection connection = dataSource.getConnection()) {
            Dialect dialect = Dialect.of(connection.getMetaData().getDatabaseProductName());
            JdbcTemplate sql = Connections.on(connection);
            boolean autoCommit = connection.getAutoCommit();
            // In a transaction, PostgreSQL would refuse all that follows one statement's error.
            connection.setAutoCommit(true);
            try {
                Table table = new Table(dialect, dialect.pastSnapshot(sql));
                if (create && !dialect.skipsSchemaFile(sql)) {
                    create(dialect, connection, table);
                } else {
                    check(table, sql);
                }
                return table;
            } finally {
                connection.setAutoCommit(autoCommit);
            }
        } catch (SQLException e) {
            throw new IllegalStateException("onceguard.store=jdbc cannot reach its database: " + cause(e), e);
        }
    }

    /**
     * Instances that start together can collide even on IF NOT EXISTS, and a user who may not create a table may still use one. So an
     * error counts only if the table cannot be read afterwards.
     */
    private static void create(Dialect dialect, Connection connection, Table table) {
        ResourceDatabasePopulator script = new ResourceDatabasePopulator(
                new ClassPathResource(dialect.schemaFile(), Schema.class.getClassLoader()));
        try {
            script.populate(connection);
            check(table, Connections.on(connection));
        } catch (ScriptException refused) {
            script.setContinueOnError(true);
            script.populate(connection);
            try {
                table.read(Connections.on(connection), "");
            } catch (DataAccessException missing) {
                refused.addSuppressed(missing);
                throw new IllegalStateException(
                        "The table onceguard_record could not be made: " + cause(refused), refused);
            }
        }
    }

    private static void check(Table table, JdbcTemplate sql) {
        try {
            table.read(sql, "");
        } catch (DataAccessException e) {
            throw new IllegalStateException(
                    "The table onceguard_record is missing or unreadable. Create it from " + table.dialect.schemaFile()
                            + " in the Onceguard jar, or set onceguard.jdbc.initialize-schema=always. The database says: "
                            + cause(e),
                    e);
        }
    }

    private static String cause(Exception failure) {
        return String.valueOf(NestedExceptionUtils.getMostSpecificCause(failure).getMessage());
    }
}
