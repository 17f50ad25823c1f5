package dev.onceguard.sweep;

import dev.onceguard.testing.Database;
import java.util.List;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** The bank's PostgreSQL, as seen from outside the application. */
final class Ledger implements AutoCloseable {
    record Entry(long id, String side, String sender) {}

    private final Database database = new Database("postgresql");
    private final SingleConnectionDataSource connection = new SingleConnectionDataSource(database.url(), true);
    private final JdbcClient sql = JdbcClient.create(connection);

    Ledger() {
        // A deferred trigger runs inside the commit, so its lock can hold one there.
        sql.sql("""
                CREATE TABLE entry (id bigserial PRIMARY KEY, key text, side text, sender text);
                CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql
                    AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END';
                CREATE CONSTRAINT TRIGGER pause AFTER INSERT ON entry INITIALLY DEFERRED
                    FOR EACH ROW WHEN (NEW.side = 'credit') EXECUTE FUNCTION pause()
                """).update();
    }

    int port() {
        return database.port;
    }

    List<Entry> entries(String key) {
        return sql.sql("SELECT id, side, sender FROM entry WHERE key = ? ORDER BY id")
                .param(key)
                .query(Entry.class)
                .list();
    }

    /** Whether the application has no statement running, and no transaction open. */
    boolean isIdle() {
        return !exists("""
                SELECT FROM pg_stat_activity
                WHERE backend_type = 'client backend' AND state <> 'idle' AND pid <> pg_backend_pid()
                """);
    }

    Pause pauseCommits() {
        sql.sql("SELECT pg_advisory_lock(1)").query().listOfRows();
        return new Pause() {
            @Override
            public boolean isReached() {
                return exists("SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted");
            }

            @Override
            public void release() {
                sql.sql("SELECT pg_advisory_unlock_all()").query().listOfRows();
            }
        };
    }

    private boolean exists(String query) {
        return sql.sql("SELECT EXISTS (" + query + ")").query(Boolean.class).single();
    }

    @Override
    public void close() {
        connection.destroy();
        database.close();
    }
}
