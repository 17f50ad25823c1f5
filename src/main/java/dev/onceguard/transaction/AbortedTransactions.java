package dev.onceguard.transaction;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** After an SQL error that the work has caught, PostgreSQL takes a commit for a rollback, and its driver reports a success. */
final class AbortedTransactions {
    private static final boolean HAS_JDBC = ClassUtils.isPresent(
            "org.springframework.jdbc.datasource.DataSourceUtils", AbortedTransactions.class.getClassLoader());

    private AbortedTransactions() {}

    /** Throws if this thread's transaction can no longer commit. */
    static void requireNone() {
        if (HAS_JDBC) {
            Jdbc.probe();
        }
    }

    /** Apart, so that an application without JDBC never loads its classes. */
    private static final class Jdbc {
        private static final String PROBE = "SELECT 1";

        static void probe() {
            for (Object resource :
                    TransactionSynchronizationManager.getResourceMap().values()) {
                if (resource instanceof ConnectionHolder holder && holder.getConnectionHandle() != null) {
                    probe(holder.getConnection());
                }
            }
        }

        private static void probe(Connection connection) {
            try {
                if (connection.getMetaData().getDatabaseProductName().equals("PostgreSQL")) {
                    try (Statement statement = connection.createStatement()) {
                        statement.execute(PROBE);
                    }
                }
            } catch (SQLException e) {
                throw new UncategorizedSQLException("The step's transaction cannot commit", PROBE, e);
            }
        }
    }
}
