package dev.onceguard.store.jdbc;

import dev.onceguard.store.BlockingCalls;
import dev.onceguard.store.StoreException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** Lends a step a connection in auto-commit. It runs on another thread, so it is never in the caller's transaction. */
final class Connections implements AutoCloseable {
    // A step loses only to another that has won, so even a busy row settles in a few.
    private static final int MOST_TRIES = 20;

    /** Returns null if its row changed beneath it, and is then run again. */
    interface Step<T> {
        @Nullable
        T run(JdbcTemplate sql);
    }

    interface Use<T> {
        T of(Connection connection) throws SQLException;
    }

    private final DataSource dataSource;
    private final int timeoutMillis;
    // An interrupt would close the file of an embedded database.
    private final BlockingCalls calls = new BlockingCalls(false);

    Connections(DataSource dataSource, Duration timeout) {
        this.dataSource = dataSource;
        this.timeoutMillis = (int) Math.min(timeout.toMillis(), Integer.MAX_VALUE);
    }

    <T> CompletableFuture<T> run(Step<T> step) {
        return calls.submit(() -> with(connection -> repeat(step, connection)));
    }

    /** It blocks, and is only for the store's own threads. */
    <T> T with(Use<T> use) throws SQLException {
        try (Connection connection = dataSource.getConnection()) {
            boolean autoCommit = connection.getAutoCommit();
            int networkTimeout = connection.getNetworkTimeout();
            connection.setNetworkTimeout(Runnable::run, timeoutMillis);
            connection.setAutoCommit(true);
            try {
                return use.of(connection);
            } finally {
                if (!connection.isClosed()) {
                    connection.setAutoCommit(autoCommit);
                    connection.setNetworkTimeout(Runnable::run, networkTimeout);
                }
            }
        }
    }

    /** A template that uses this connection, and leaves it open. */
    static JdbcTemplate on(Connection connection) {
        return new JdbcTemplate(new SingleConnectionDataSource(connection, false));
    }

    static <T> T repeat(Step<T> step, Connection connection) {
        JdbcTemplate sql = on(connection);
        for (int tries = 0; tries < MOST_TRIES; tries++) {
            T result = step.run(sql);
            if (result != null) {
                return result;
            }
        }
        throw new StoreException("A row kept changing", true);
    }

    @Override
    public void close() {
        calls.close();
    }
}
