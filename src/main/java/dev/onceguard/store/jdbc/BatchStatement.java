package dev.onceguard.store.jdbc;

import dev.onceguard.store.Slot;
import dev.onceguard.store.jdbc.Statement.Template;
import java.sql.Connection;
import java.sql.JDBCType;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Makes many writes on PostgreSQL in one round trip and one commit. It passes over a row that is locked. So all that it can wait for
 * is another's insert of the same id, and it makes its own inserts first and in order. Two batches therefore cannot deadlock.
 */
final class BatchStatement {
    /**
     * These last until its commit. An insert that someone leaves open must not hold up the rest. And its plan is made once, so that
     * must be one by the index, however small the table is then.
     */
    private static final String SETTINGS = "SELECT set_config('lock_timeout', '100ms', true),"
            + " set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true)";

    /** A statement over the rows of {@code batch}, which has one array for each value that it names. */
    private record Part(String text, List<Write.Value> arrays) {
        static Part of(String named) {
            List<Write.Value> names =
                    Template.of(named).names().stream().distinct().toList();
            String batch = "; WITH batch (%s) AS (SELECT * FROM unnest(%s)) "
                    .formatted(
                            names.stream().map(name -> "new_" + name).collect(Collectors.joining(", ")),
                            names.stream()
                                    .map(name -> "CAST(? AS " + name.type + "[])")
                                    .collect(Collectors.joining(", ")));
            return new Part(batch + Template.NAME.matcher(named).replaceAll("new_$1") + " RETURNING id", names);
        }

        int bind(PreparedStatement statement, int first, List<Write> writes) throws SQLException {
            if (writes.isEmpty()) {
                return first;
            }
            int index = first;
            for (Write.Value name : arrays) {
                @Nullable
                Object[] values = name == Write.Value.BODY ? new byte[writes.size()][] : new Object[writes.size()];
                for (int i = 0; i < values.length; i++) {
                    Object value = writes.get(i).get(name);
                    values[i] = value instanceof JDBCType ? null : value;
                }
                statement.setArray(index++, statement.getConnection().createArrayOf(name.type, values));
            }
            return index;
        }
    }

    private final Part inserts;
    private final Part updates;

    BatchStatement(Writes writes) {
        // The offset keeps the subquery from becoming a join, which could read the whole index.
        inserts = Part.of("INSERT INTO " + writes.columns + " SELECT " + writes.values + " FROM batch"
                + " WHERE NOT EXISTS (SELECT FROM onceguard_record WHERE id = :ID OFFSET 0)"
                + " ORDER BY :ID COLLATE \"C\" ON CONFLICT DO NOTHING");
        updates = Part.of("UPDATE " + writes.assignments + " FROM batch WHERE id = :ID AND id = ANY (ARRAY("
                + "SELECT id FROM onceguard_record WHERE id = ANY (ARRAY(SELECT :ID FROM batch)) FOR UPDATE SKIP LOCKED))"
                + " AND (" + writes.isSeenRow + " OR " + writes.isSeenToken + ") AND " + writes.isUnexpired);
    }

    /** Returns the ids of those that it has written and committed. The connection is in auto-commit, and no id stands twice. */
    Set<String> send(Connection connection, Collection<Write> writes) throws SQLException {
        List<Write> fresh = writes.stream()
                .filter(write -> write.seen instanceof Slot.Empty)
                .toList();
        List<Write> others = writes.stream()
                .filter(write -> !(write.seen instanceof Slot.Empty))
                .toList();
        Set<String> written = new HashSet<>();
        try (PreparedStatement statement = connection.prepareStatement(
                SETTINGS + (fresh.isEmpty() ? "" : inserts.text()) + (others.isEmpty() ? "" : updates.text()))) {
            updates.bind(statement, inserts.bind(statement, 1, fresh), others);
            statement.execute();
            while (statement.getMoreResults()) {
                try (ResultSet ids = statement.getResultSet()) {
                    while (ids.next()) {
                        written.add(ids.getString(1));
                    }
                }
            }
        }
        return written;
    }
}
