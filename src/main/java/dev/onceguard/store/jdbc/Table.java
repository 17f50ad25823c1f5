package dev.onceguard.store.jdbc;

import dev.onceguard.store.Answer;
import dev.onceguard.store.Claim;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The statements on {@code onceguard_record}. Each is atomic by itself, and a write fails if its row has changed. */
final class Table {
    private static final String COLUMNS =
            "format, state, owner, live_owner, request, spender, attempt, token_value, token_life, retention,"
                    + " started_at, business_type, business_key, caller, answer";
    private static final String UNCHANGED =
            " WHERE id = ? AND state = ? AND expires_at = ? AND COALESCE(owner, '') = ?";

    private final String now;
    private final String select;
    private final String insert;
    private final String update;
    private final String complete;

    Table(Dialect dialect) {
        now = dialect.now;
        select = "SELECT r.*, GREATEST(r.lease_end, COALESCE(h.lease_end, 0)) - " + now + " AS lease_left,"
                + " GREATEST(r.expires_at, COALESCE(h.expires_at, 0)) - " + now + " AS life_left"
                + " FROM onceguard_record r LEFT JOIN onceguard_record h ON r.state = 'R' AND h.id = CONCAT('~', r.owner) WHERE ";
        insert = dialect.quietInsert.formatted("INTO onceguard_record (" + COLUMNS
                + ", lease_end, expires_at, id) VALUES (" + "?, ".repeat(15) + now + " + ?, " + now + " + ?, ?)");
        update = "UPDATE onceguard_record SET " + COLUMNS.replace(",", " = ?,") + " = ?, lease_end = " + now
                + " + ?, expires_at = " + now + " + ?" + UNCHANGED;
        complete =
                "UPDATE onceguard_record SET state = 'D', owner = NULL, live_owner = NULL, token_value = NULL, business_type = NULL, business_key = NULL,"
                        + " caller = NULL, answer = ?, expires_at = " + now
                        + " + ? WHERE id = ? AND state = 'R' AND owner = ? AND format = 1";
    }

    /** Returns the row even if it has expired. */
    @Nullable
    Row read(Connection connection, String id) throws SQLException {
        List<Row> rows = query(connection, "r.id = ?", id);
        return rows.isEmpty() ? null : rows.get(0);
    }

    List<Row> expired(Connection connection, int limit) throws SQLException {
        // The subquery fixes the time once, which lets PostgreSQL use the index.
        return query(
                connection,
                "r.expires_at < (SELECT " + now + ") AND COALESCE(h.expires_at, 0) < " + now
                        + " ORDER BY r.expires_at LIMIT " + limit);
    }

    List<Row> runningOrInDoubt(Connection connection, String afterLiveOwner, int limit) throws SQLException {
        return query(
                connection,
                "r.live_owner > ? AND r.state IN ('R', 'U') ORDER BY r.live_owner LIMIT " + limit,
                afterLiveOwner);
    }

    /** Inserts the row if none was seen, or else replaces the one that was. Returns false if another got there first. */
    boolean write(Connection connection, @Nullable Row seen, Row row) throws SQLException {
        List<@Nullable Object> values = new ArrayList<>(Arrays.asList(
                row.format(),
                String.valueOf(row.state()),
                text(row.owner()),
                text(row.liveOwner()),
                row.request(),
                row.spender(),
                row.attempt(),
                row.tokenValue(),
                row.tokenLife(),
                row.retention(),
                row.startedAt(),
                row.type(),
                text(row.key()),
                text(row.caller()),
                row.answer() == null ? null : row.answer().bytes(),
                row.leaseLeft(),
                row.lifeLeft()));
        values.addAll(seen == null ? List.of(row.id()) : identity(seen));
        return contend(connection, seen == null ? insert : update, values);
    }

    boolean delete(Connection connection, Row seen) throws SQLException {
        return contend(connection, "DELETE FROM onceguard_record" + UNCHANGED, identity(seen));
    }

    void deleteAll(Connection connection, List<Row> expired) throws SQLException {
        if (!expired.isEmpty()) {
            contend(
                    connection,
                    "DELETE FROM onceguard_record WHERE expires_at < " + now + " AND id IN (?"
                            + ", ?".repeat(expired.size() - 1) + ")",
                    expired.stream().map(Row::id).toList());
        }
    }

    /** Makes the owner's running record done without reading it first. */
    boolean complete(Connection connection, String id, Claim claim, Answer answer) throws SQLException {
        return execute(
                connection,
                complete,
                List.of(
                        answer.bytes(),
                        claim.retention().toMillis(),
                        id,
                        claim.owner().toString()));
    }

    private static List<Object> identity(Row seen) {
        return List.of(
                seen.id(), String.valueOf(seen.state()), seen.storedExpiry(), Objects.toString(seen.owner(), ""));
    }

    /** PostgreSQL's text cannot hold a NUL. These columns only inform operators, so the loss is harmless. */
    private static @Nullable String text(@Nullable Object value) {
        return value == null ? null : value.toString().replace('\0', ' ');
    }

    private static boolean contend(Connection connection, String sql, List<? extends @Nullable Object> values)
            throws SQLException {
        try {
            return execute(connection, sql, values);
        } catch (SQLException e) {
            // A duplicate key, a deadlock between competing inserts, or H2's concurrent update.
            if (Set.of("23000", "23505", "40001", "40P01", "90131").contains(String.valueOf(e.getSQLState()))) {
                return false;
            }
            throw e;
        }
    }

    private static boolean execute(Connection connection, String sql, List<? extends @Nullable Object> values)
            throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < values.size(); i++) {
                statement.setObject(i + 1, values.get(i));
            }
            return statement.executeUpdate() > 0;
        }
    }

    private List<Row> query(Connection connection, String condition, String... values) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(select + condition)) {
            for (int i = 0; i < values.length; i++) {
                statement.setString(i + 1, values[i]);
            }
            List<Row> rows = new ArrayList<>();
            try (ResultSet found = statement.executeQuery()) {
                while (found.next()) {
                    rows.add(row(found));
                }
            }
            return rows;
        }
    }

    private static Row row(ResultSet found) throws SQLException {
        String owner = found.getString("owner");
        byte[] answer = found.getBytes("answer");
        return new Row(
                found.getString("id"),
                found.getInt("format"),
                found.getString("state").charAt(0),
                owner == null ? null : UUID.fromString(owner),
                found.getString("request"),
                found.getString("spender"),
                found.getInt("attempt"),
                found.getLong("lease_left"),
                found.getLong("life_left"),
                found.getString("token_value"),
                found.getLong("token_life"),
                found.getLong("retention"),
                found.getLong("started_at"),
                found.getString("business_type"),
                found.getString("business_key"),
                found.getString("caller"),
                answer == null ? null : new Answer(answer),
                found.getLong("expires_at"));
    }
}
