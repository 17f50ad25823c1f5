package dev.onceguard.store.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** Creates the table if it is asked to, and stops start-up if the table is missing. */
final class Schema {
    private Schema() {}

    static Table prepare(DataSource dataSource, boolean create) {
        try (Connection connection = dataSource.getConnection()) {
            Dialect dialect = Dialect.of(connection.getMetaData().getDatabaseProductName());
            JdbcTemplate sql = Connections.on(connection);
            if (create && !dialect.skipsSchemaFile(sql)) {
                // Instances that start together can collide even on IF NOT EXISTS. The check below has the last word.
                ResourceDatabasePopulator script = new ResourceDatabasePopulator(
                        new ClassPathResource(dialect.schemaFile(), Schema.class.getClassLoader()));
                script.setContinueOnError(true);
                script.populate(connection);
                if (!connection.getAutoCommit()) {
                    connection.commit();
                }
            }
            Table table = new Table(dialect, dialect.pastSnapshot(sql));
            try {
                table.read(sql, "");
            } catch (DataAccessException e) {
                throw new IllegalStateException(
                        "The table onceguard_record is missing or unreadable. Create it from " + dialect.schemaFile()
                                + " in the Onceguard jar, or set onceguard.jdbc.initialize-schema=always.",
                        e);
            }
            return table;
        } catch (SQLException e) {
            throw new IllegalStateException("onceguard.store=jdbc cannot reach its database", e);
        }
    }
}
