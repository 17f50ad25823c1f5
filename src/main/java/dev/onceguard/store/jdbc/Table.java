package dev.onceguard.store.jdbc;

import static java.util.Objects.requireNonNull;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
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

    /** A statement with its values. */
    record Statement(String text, List<? extends @Nullable Object> values) {
        private Statement and(Statement more) {
            List<@Nullable Object> all = new ArrayList<>(values);
            all.addAll(more.values);
            return new Statement(text + more.text, all);
        }
    }

    private record Writes(String insert, String update) {}

    private final Dialect dialect;
    private final String now;
    private final String select;
    private final Writes plain;
    private final Writes scheduled;
    private final String pastSnapshot;

    Table(Dialect dialect, String pastSnapshot) {
        this.dialect = dialect;
        this.pastSnapshot = pastSnapshot;
        now = dialect.now;
        select = "SELECT r.*, GREATEST(r.lease_end, COALESCE(h.lease_end, 0)) AS renewed_lease,"
                + " GREATEST(r.expires_at, COALESCE(h.expires_at, 0)) AS renewed_expiry, " + now + " AS read_at" + FROM;
        plain = writes("?");
        // The index of live owners is that of due times too. The version makes each unique.
        scheduled = writes("CONCAT('" + TableRow.DUE + "', " + now + " + ?, ?)");
    }

    /** The statements that write a whole row, with the values of {@link TableRow#values}. They clear the columns of format 1. */
    private Writes writes(String liveOwner) {
        Map<String, String> all = new LinkedHashMap<>();
        Stream.of("format", "state", "owner", "request", "token_value", "retention", "business_key", "answer")
                .forEach(column -> all.put(column, "?"));
        all.put("started_at", now + " - ?");
        all.put("lease_end", now + " + ?");
        all.put("expires_at", now + " + ?");
        all.put("live_owner", liveOwner);
        Stream.of("attempt", "token_life").forEach(column -> all.put(column, "0"));
        Stream.of("spender", "business_type", "caller").forEach(column -> all.put(column, "NULL"));
        return new Writes(
                dialect.quietInsert.formatted("INTO onceguard_record (" + String.join(", ", all.keySet())
                        + ", id) VALUES (" + String.join(", ", all.values()) + ", ?)"),
                all.entrySet().stream()
                        .map(column -> column.getKey() + " = " + column.getValue())
                        .collect(Collectors.joining(", ", "UPDATE onceguard_record SET ", "")));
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
                        + " ORDER BY r.expires_at LIMIT " + limit,
                (found, number) -> found.getString(1));
    }

    List<String> ids(JdbcTemplate sql, String after, int limit) {
        return sql.query(
                "SELECT id FROM onceguard_record WHERE id > ? ORDER BY id LIMIT " + limit,
                bind(List.of(after)),
                (found, number) -> found.getString(1));
    }

    List<String> openIds(JdbcTemplate sql) {
        return sql.query(
                "SELECT id FROM onceguard_record WHERE live_owner > '' AND state IN ('R', 'U')",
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
                        + " AND (LEFT(r.id, ?) = ? OR r.id = CONCAT(?, r.business_key)) ORDER BY r.live_owner LIMIT "
                        + limit,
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

    /** The condition for the slot that was seen, with no read first. Null for one that only a read can tell. */
    @Nullable
    Statement like(String id, Slot seen) {
        if (seen instanceof Slot.Row row) {
            return new Statement(
                    " WHERE id = ? AND format = ? AND request = ?", List.of(id, row.format(), TableRow.version(row)));
        }
        return seen instanceof Slot.Token token
                ? new Statement(
                        " WHERE id = ? AND state = 'T' AND token_value = ? AND expires_at <= " + now + " + ?",
                        List.of(id, token.value(), token.life()))
                : null;
    }

    Statement unexpired(Statement condition) {
        return condition.and(new Statement(" AND expires_at > " + now, List.of()));
    }

    /** The condition for a row just as it was read. */
    static Statement exactly(TableRow seen) {
        return new Statement(
                " WHERE id = ? AND state = ? AND expires_at = ? AND COALESCE(owner, '') = ? AND COALESCE(request, '') = ?",
                List.of(seen.id(), seen.state(), seen.expiresAt(), seen.owner(), seen.request()));
    }

    /** With no condition it inserts. It throws if the database would reject the statement each time that it was sent. */
    Statement writing(JdbcTemplate sql, String id, @Nullable Statement condition, RecordId name, Slot next) {
        if (next instanceof Slot.Empty) {
            return new Statement("DELETE FROM onceguard_record", List.of()).and(requireNonNull(condition));
        }
        if (next instanceof Slot.Row row && !dialect.accepts(sql, row.size())) {
            throw StoreException.tooLarge(
                    "Its " + row.size() + " bytes need a max_allowed_packet of more than twice as many.");
        }
        return writing(
                id,
                condition,
                next instanceof Slot.Row row && row.isScheduled() ? scheduled : plain,
                TableRow.values(name, next));
    }

    /** A renewed lease has a row of its own: a write to the record would break the work's transaction on it. */
    boolean beat(JdbcTemplate sql, UUID owner, long lease, long life) {
        String id = "~" + owner;
        List<@Nullable Object> values = TableRow.heartbeat(lease, life);
        return contend(sql, writing(id, new Statement(" WHERE id = ?", List.of(id)), plain, values))
                || contend(sql, writing(id, null, plain, values));
    }

    private static Statement writing(
            String id, @Nullable Statement condition, Writes writes, List<@Nullable Object> values) {
        return condition == null
                ? new Statement(writes.insert(), values).and(new Statement("", List.of(id)))
                : new Statement(writes.update(), values).and(condition);
    }

    void deleteAll(JdbcTemplate sql, List<String> expired) {
        if (!expired.isEmpty()) {
            contend(
                    sql,
                    new Statement(
                            "DELETE FROM onceguard_record WHERE expires_at < " + now + " AND id IN (?"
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
    private static PreparedStatementSetter bind(List<? extends @Nullable Object> values) {
        return statement -> {
            for (int i = 0; i < values.size(); i++) {
                statement.setObject(i + 1, values.get(i));
            }
        };
    }
}
