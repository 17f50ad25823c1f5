package dev.onceguard.store.jdbc;

import dev.onceguard.store.Slot;
import dev.onceguard.store.jdbc.Statement.Template;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The statements that write or delete one whole row. A write clears the columns of format 1. */
final class Writes {
    /** A change to a row, under each condition that it may have. */
    private record Change(Template ofAny, Template ofRow, Template ofToken) {}

    // A batch is made of the same parts.
    final String columns;
    final String values;
    final String assignments;
    final String isSeenRow = "format = :SEEN_FORMAT AND request = :SEEN";
    final String isSeenToken;
    final String isUnexpired;

    private final Template insert;
    private final Change update;
    private final Change delete;
    private final Change updateUnexpired;
    private final Change deleteUnexpired;

    Writes(Dialect dialect) {
        String now = dialect.now;
        Map<String, String> all = new LinkedHashMap<>();
        all.put("format", ":FORMAT");
        all.put("state", ":STATE");
        all.put("owner", ":OWNER");
        all.put("request", ":VERSION");
        all.put("token_value", ":TOKEN_VALUE");
        all.put("retention", ":PAUSE");
        all.put("business_key", ":TOKEN");
        all.put("answer", ":BODY");
        all.put("started_at", now + " - :AGE");
        all.put("lease_end", now + " + :LEASE");
        all.put("expires_at", now + " + :LIFE");
        // The index of live owners is that of due times too.
        all.put(
                "live_owner",
                "CASE WHEN :DUE_IN < 0 THEN %s ELSE CONCAT('%s', %s + :DUE_IN, %1$s) END"
                        .formatted(dialect.text(":LIVE"), TableRow.DUE, now));
        Stream.of("attempt", "token_life").forEach(column -> all.put(column, "0"));
        Stream.of("spender", "business_type", "caller").forEach(column -> all.put(column, "NULL"));
        columns = "onceguard_record (id, " + String.join(", ", all.keySet()) + ")";
        values = ":ID, " + String.join(", ", all.values());
        all.compute(
                "expires_at",
                (column, expiry) ->
                        "CASE WHEN ABS(%s - expires_at) <= :SLACK THEN expires_at ELSE %1$s END".formatted(expiry));
        assignments = all.entrySet().stream()
                .map(column -> column.getKey() + " = " + column.getValue())
                .collect(Collectors.joining(", ", dialect.byId() + " SET ", ""));
        isSeenToken = "state = 'T' AND token_value = :SEEN AND expires_at <= " + now + " + :SEEN_LIFE";
        isUnexpired = "expires_at > " + now;

        insert = Template.of(dialect.quietInsert.formatted("INTO " + columns + " VALUES (" + values + ")"));
        update = change("UPDATE " + assignments, "");
        delete = change(dialect.deleteById(), "");
        updateUnexpired = change("UPDATE " + assignments, " AND " + isUnexpired);
        deleteUnexpired = change(dialect.deleteById(), " AND " + isUnexpired);
    }

    private Change change(String verb, String condition) {
        String any = verb + " WHERE id = :ID" + condition;
        return new Change(
                Template.of(any), Template.of(any + " AND " + isSeenRow), Template.of(any + " AND " + isSeenToken));
    }

    private Change change(Write write) {
        return write.next instanceof Slot.Empty ? delete : update;
    }

    /** It takes the place of the row or the token that was seen, whether or not that has expired. For any other slot it inserts. */
    Statement overSeen(Write write) {
        return over(write, change(write));
    }

    /** As {@link #overSeen}, for a row or a token that has not expired. */
    Statement overUnexpired(Write write) {
        return over(write, write.next instanceof Slot.Empty ? deleteUnexpired : updateUnexpired);
    }

    private Statement over(Write write, Change change) {
        if (write.seen instanceof Slot.Row) {
            return change.ofRow().of(write);
        }
        return write.seen instanceof Slot.Token ? change.ofToken().of(write) : insert(write);
    }

    /** It takes the place of a row just as that was read. */
    Statement over(TableRow read, Write write) {
        // H2 takes an empty text for null in some of its modes.
        return change(write)
                .ofAny()
                .of(write)
                .and(new Statement(
                        " AND state = ? AND expires_at = ? AND COALESCE(NULLIF(owner, ''), '-') = ? AND COALESCE(NULLIF(request, ''), '-') = ?",
                        List.of(read.state(), read.expiresAt(), orDash(read.owner()), orDash(read.request()))));
    }

    private static String orDash(String text) {
        return text.isEmpty() ? "-" : text;
    }

    Statement overAny(Write write) {
        return update.ofAny().of(write);
    }

    Statement insert(Write write) {
        return insert.of(write);
    }
}
