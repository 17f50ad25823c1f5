package dev.onceguard.formats;

import dev.onceguard.spi.Page;
import dev.onceguard.spi.Reading;
import dev.onceguard.spi.RecordStore;
import dev.onceguard.spi.Row;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.simple.JdbcClient;

/**
 * A store of one's own, as the manual of 0.3.0 has it written. It is given the same rows as MongoDB and the memory store are, and
 * keeps them in a table, which outlasts its instance. Its clock can be set back.
 */
@ConditionalOnProperty("sample.clock-lag")
class TableRows implements RecordStore {
    static final String TABLE = "CREATE TABLE sample_row (id VARCHAR(200) PRIMARY KEY, version VARCHAR(36), data BYTEA,"
            + " expires_at BIGINT, is_open BOOLEAN, due_at BIGINT)";

    private final JdbcClient sql;
    private final long lag;

    TableRows(JdbcClient sql, @Value("${sample.clock-lag}") long lag) {
        this.sql = sql;
        this.lag = lag;
    }

    private long now() {
        return System.currentTimeMillis() - lag;
    }

    @Override
    public Reading read(String id) {
        Optional<Row> row = sql.sql("SELECT * FROM sample_row WHERE id = ?")
                .param(id)
                .query((found, number) -> new Row(
                        found.getString("version"),
                        found.getBytes("data"),
                        Instant.ofEpochMilli(found.getLong("expires_at")),
                        found.getBoolean("is_open"),
                        found.getObject("due_at") instanceof Long due ? Instant.ofEpochMilli(due) : null))
                .optional();
        return new Reading(row.orElse(null), Instant.ofEpochMilli(now()));
    }

    @Override
    public boolean swap(String id, Row seen, Row next) {
        String where = " WHERE id = :id AND version = :seen";
        JdbcClient.StatementSpec statement = sql.sql(
                        next == null
                                ? "DELETE FROM sample_row" + where
                                : seen == null
                                        ? "INSERT INTO sample_row VALUES (:id, :version, :data, :expiry, :open, :due)"
                                        : "UPDATE sample_row SET version = :version, data = :data, expires_at = :expiry,"
                                                + " is_open = :open, due_at = :due" + where)
                .param("id", id)
                .param("seen", seen == null ? null : seen.version());
        if (next != null) {
            statement = statement
                    .param("version", next.version())
                    .param("data", next.data())
                    .param("expiry", next.expiresAt().toEpochMilli())
                    .param("open", next.open())
                    .param("due", next.dueAt() == null ? null : next.dueAt().toEpochMilli());
        }
        try {
            return statement.update() == 1;
        } catch (DuplicateKeyException taken) {
            return false;
        }
    }

    @Override
    public Page scanOpen(String cursor, int count) {
        List<String> ids = ids("is_open AND id > ? ORDER BY id", cursor, count);
        return new Page(ids, ids.size() < count ? null : ids.get(count - 1));
    }

    @Override
    public List<String> due(int count) {
        return ids("due_at <= ? ORDER BY due_at", now(), count);
    }

    private List<String> ids(String condition, Object value, int count) {
        return sql.sql("SELECT id FROM sample_row WHERE " + condition + " LIMIT " + count)
                .param(value)
                .query(String.class)
                .list();
    }
}
