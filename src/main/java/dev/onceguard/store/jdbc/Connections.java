package dev.onceguard.store.jdbc;

import dev.onceguard.store.StoreException;
import dev.onceguard.store.TimedCalls;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Lends a step a connection in auto-commit. It runs on another thread, so it is never in the caller's transaction. */
final class Connections implements AutoCloseable {
    // A step loses only to another that has won, so even a busy row settles in a few.
    private static final int MOST_TRIES = 20;

    /** Returns null if its row changed beneath it, and is then run again. */
    interface Step<T> {
        @Nullable
        T run(Connection connection) throws SQLException;
    }

    private final DataSource dataSource;
    private final int timeoutMillis;
    private final TimedCalls calls;

    Connections(DataSource dataSource, Duration timeout) {
        this.dataSource = dataSource;
        this.timeoutMillis = (int) Math.min(timeout.toMillis(), Integer.MAX_VALUE);
        // An interrupt would close the file of an embedded database.
        this.calls = new TimedCalls(timeout, false);
    }

    <T> T run(Step<T> step) {
        return calls.call(() -> {
            try (Connection connection = dataSource.getConnection()) {
                boolean autoCommit = connection.getAutoCommit();
                int networkTimeout = connection.getNetworkTimeout();
                connection.setNetworkTimeout(Runnable::run, timeoutMillis);
                connection.setAutoCommit(true);
                try {
                    return settle(step, connection);
                } finally {
                    if (!connection.isClosed()) {
                        connection.setAutoCommit(autoCommit);
                        connection.setNetworkTimeout(Runnable::run, networkTimeout);
                    }
                }
            }
        });
    }

    private static <T> T settle(Step<T> step, Connection connection) throws SQLException {
        for (int tries = 0; tries < MOST_TRIES; tries++) {
            T result = step.run(connection);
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
