package dev.onceguard.store.jdbc;

import static java.util.Objects.requireNonNull;

import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import java.sql.JDBCType;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.BadSqlGrammarException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.PreparedStatementSetter;

/** The statements on {@code onceguard_record}. Each is atomic by itself, and a write fails if its row has changed. */
final class Table {
    private static final String H2_CONCURRENT_UPDATE = "90131";
    private static final int MARIADB_RECORD_CHANGED = 1020;

    /** Each row with the heartbeat of its run, if it has one. */
    private static final String FROM =
            " FROM onceguard_record r LEFT JOIN onceguard_record h ON r.state = 'R' AND h.id = CONCAT('~', r.owner) WHERE ";

    final Dialect dialect;
    final Writes writes;
    private final String now;
    private final String select;
    private final String pastSnapshot;

    Table(Dialect dialect, String pastSnapshot) {
        this.dialect = dialect;
        this.pastSnapshot = pastSnapshot;
        now = dialect.now;
        select = "SELECT r.*, GREATEST(r.lease_end, COALESCE(h.lease_end, 0)) AS renewed_lease,"
                + " GREATEST(r.expires_at, COALESCE(h.expires_at, 0)) AS renewed_expiry, " + now + " AS read_at" + FROM;
        writes = new Writes(dialect);
    }

    /** Returns the row even if it has expired. */
    @Nullable
    TableRow read(JdbcTemplate sql, String id) {
        List<TableRow> rows = query(sql, "r.id = ?", id);
        return rows.isEmpty() ? null : rows.get(0);
    }

    /** Only their ids: a batch of rows with their answers could fill the heap. */
    List<String> expired(JdbcTemplate sql, int limit) {
        // The subquery fixes the time once, which lets PostgreSQL use the index.
        return sql.query(
                "SELECT r.id" + FROM + "r.expires_at < (SELECT " + now + ") AND COALESCE(h.expires_at, 0) < " + now
                        + " ORDER BY r.expires_at" + dialect.first(limit),
                (found, number) -> found.getString(1));
    }

    List<String> ids(JdbcTemplate sql, String after, int limit) {
        return sql.query(
                "SELECT id FROM onceguard_record WHERE id > ? ORDER BY id" + dialect.first(limit),
                bind(List.of(after)),
                (found, number) -> found.getString(1));
    }

    List<String> openIds(JdbcTemplate sql) {
        return sql.query(
                "SELECT id FROM onceguard_record WHERE live_owner > '0' AND state IN ('R', 'U')",
                (found, number) -> found.getString(1));
    }

    List<TableRow> read(JdbcTemplate sql, List<String> ids) {
        return ids.isEmpty()
                ? List.of()
                : query(sql, "r.id IN (?" + ", ?".repeat(ids.size() - 1) + ")", ids.toArray(String[]::new));
    }

    /** A row's due time does not know of its lease's renewals, so those are looked at too. */
    List<Store.Due> due(JdbcTemplate sql, String prefix, long from, int limit) {
        long time = requireNonNull(sql.queryForObject("SELECT " + now, Long.class));
        return sql.query(
                "SELECT r.id, r.live_owner" + FROM
                        + "r.live_owner > ? AND r.live_owner < ? AND COALESCE(h.lease_end, 0) + r.retention <= ?"
                        + " AND GREATEST(r.expires_at, COALESCE(h.expires_at, 0)) > ?"
                        + " AND (LEFT(r.id, ?) = ? OR r.id = CONCAT(" + dialect.text("?") + ", r.business_key))"
                        + " ORDER BY r.live_owner" + dialect.first(limit),
                bind(List.of(
                        TableRow.DUE + from,
                        TableRow.DUE + (time + 1),
                        time,
                        time,
                        prefix.length() + 1,
                        prefix + "{",
                        prefix)),
                (found, number) -> new Store.Due(
                        TableRow.recordId(prefix, found.getString(1)), TableRow.dueAt(found.getString(2))));
    }

    /** Throws if the database would reject the write each time that it was sent. */
    void requireRoom(JdbcTemplate sql, Write write) {
        if (!dialect.accepts(sql, write.size())) {
            throw StoreException.tooLarge(
                    "Its " + write.size() + " bytes need a max_allowed_packet of more than twice as many.");
        }
    }

    /** A renewed lease has a row of its own: a write to the record would break the work's transaction on it. */
    boolean beat(JdbcTemplate sql, UUID owner, long lease, long life) {
        Write heartbeat = Write.heartbeat("~" + owner, lease, life);
        return contend(sql, writes.overAny(heartbeat)) || contend(sql, writes.insert(heartbeat));
    }

    void deleteAll(JdbcTemplate sql, List<String> expired) {
        if (!expired.isEmpty()) {
            contend(
                    sql,
                    new Statement(
                            dialect.deleteById() + " WHERE expires_at < " + now + " AND id IN (?"
                                    + ", ?".repeat(expired.size() - 1) + ")",
                            expired));
        }
    }

    /**
     * Returns false if the transaction finds no such record. Any other failure is thrown, a deadlock too: the
     * transaction is lost with it, so the statement cannot be made again.
     */
    boolean inTransaction(JdbcTemplate sql, Statement statement) {
        return update(
                sql, new Statement(pastSnapshot, List.of()).and(statement), BadSqlGrammarException.class::isInstance);
    }

    /** Returns false if the statement changed nothing, or lost to a competing one. */
    boolean contend(JdbcTemplate sql, Statement statement) {
        return update(
                sql, statement, e -> e instanceof DuplicateKeyException || e instanceof ConcurrencyFailureException);
    }

    private static boolean update(JdbcTemplate sql, Statement statement, Predicate<DataAccessException> isNo) {
        try {
            return sql.update(statement.text(), bind(statement.values())) > 0;
        } catch (DataAccessException e) {
            if (isNo.test(e) || isNewerThanSnapshot(e)) {
                return false;
            }
            throw e;
        }
    }

    /** Spring does not know these two as concurrency failures. */
    private static boolean isNewerThanSnapshot(DataAccessException e) {
        return e.getCause() instanceof SQLException cause
                && (H2_CONCURRENT_UPDATE.equals(cause.getSQLState()) || cause.getErrorCode() == MARIADB_RECORD_CHANGED);
    }

    private List<TableRow> query(JdbcTemplate sql, String condition, String... values) {
        return sql.query(select + condition, bind(List.of(values)), (found, number) -> TableRow.read(found));
    }

    /** Spring's own setter would log each value, keys among them, at trace level. */
    private static PreparedStatementSetter bind(List<?> values) {
        return statement -> {
            for (int i = 0; i < values.size(); i++) {
                if (values.get(i) instanceof JDBCType type) {
                    statement.setNull(i + 1, type.getVendorTypeNumber());
                } else {
                    statement.setObject(i + 1, values.get(i));
                }
            }
        };
    }
}
