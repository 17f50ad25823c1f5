package dev.onceguard.store.jdbc;

import static java.util.Objects.requireNonNull;

import dev.onceguard.record.Claim;
import dev.onceguard.store.Answer;
import dev.onceguard.store.ExactText;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.BadSqlGrammarException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.PreparedStatementSetter;

/** The statements on {@code onceguard_record}. Each is atomic by itself, and a write fails if its row has changed. */
@CommonsLog
final class Table {
    private static final String H2_CONCURRENT_UPDATE = "90131";
    private static final int MARIADB_RECORD_CHANGED = 1020;
    /** Comes before a due time, and after any owner. */
    private static final String DUE = "z";

    private static final String COLUMNS =
            "format, state, owner, live_owner, request, spender, attempt, token_value, token_life, retention,"
                    + " started_at, business_type, business_key, caller, answer";
    /** Each row with the heartbeat of its run, if it has one. */
    private static final String FROM =
            " FROM onceguard_record r LEFT JOIN onceguard_record h ON r.state = 'R' AND h.id = CONCAT('~', r.owner) WHERE ";

    /** Which row a write may replace. */
    record Match(String condition, List<Object> values) {
        /** The row as it was read. Two writes of a journal within one millisecond differ only in their version. */
        static Match of(TableRow seen) {
            return new Match(
                    " WHERE id = ? AND state = ? AND expires_at = ? AND COALESCE(owner, '') = ? AND COALESCE(request, '') = ?",
                    List.of(
                            seen.id(),
                            String.valueOf(seen.state()),
                            seen.storedExpiry(),
                            Objects.toString(seen.owner(), ""),
                            Objects.toString(seen.request(), "")));
        }

        /** Any row that says the same as this one of whose it is, whatever its times. */
        static Match like(TableRow seen) {
            return new Match(
                    " WHERE id = ? AND format = ? AND state = ? AND COALESCE(owner, '') = ? AND COALESCE(request, token_value) = ?",
                    List.of(
                            seen.id(),
                            seen.format(),
                            String.valueOf(seen.state()),
                            Objects.toString(seen.owner(), ""),
                            Objects.toString(seen.request(), seen.tokenValue())));
        }
    }

    private final Dialect dialect;
    private final String now;
    private final String select;
    private final Writes plain;
    private final Writes versioned;
    private final Writes scheduled;
    private final String complete;
    private final String pastSnapshot;

    Table(Dialect dialect, String pastSnapshot) {
        this.dialect = dialect;
        now = dialect.now;
        select = "SELECT r.*, GREATEST(r.lease_end, COALESCE(h.lease_end, 0)) - " + now + " AS lease_left,"
                + " GREATEST(r.expires_at, COALESCE(h.expires_at, 0)) - " + now + " AS life_left, " + now
                + " - r.started_at AS age"
                + FROM;
        plain = writes(Map.of());
        versioned = writes(Map.of("started_at", now + " - ?"));
        // The index of live owners is that of due times too, so finishing needs no migration. The version makes each
        // unique.
        scheduled =
                writes(Map.of("started_at", now + " - ?", "live_owner", "CONCAT('" + DUE + "', " + now + " + ?, ?)"));
        complete =
                "UPDATE onceguard_record SET format = 1, state = 'D', owner = NULL, live_owner = NULL, token_value = NULL, business_type = NULL,"
                        + " business_key = NULL, caller = NULL, request = ?, spender = ?, answer = ?, expires_at = "
                        + now + " + ? WHERE id = ? AND state = 'R' AND owner = ? AND format <= 2";
        this.pastSnapshot = pastSnapshot;
    }

    private record Writes(String insert, String update) {}

    /** The statements that write a whole row. Each column takes a parameter, unless it has a formula. */
    private Writes writes(Map<String, String> formulas) {
        Map<String, String> all = new LinkedHashMap<>();
        Stream.of(COLUMNS.split(", ")).forEach(column -> all.put(column, formulas.getOrDefault(column, "?")));
        all.put("lease_end", now + " + ?");
        all.put("expires_at", now + " + ?");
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

    List<TableRow> runningOrInDoubt(JdbcTemplate sql, String afterLiveOwner, int limit) {
        return query(
                sql, "r.live_owner > ? AND r.state IN ('R', 'U') ORDER BY r.live_owner LIMIT " + limit, afterLiveOwner);
    }

    /** Only their ids. A row's due time does not know of its lease's renewals, so those are looked at too. */
    List<String> due(JdbcTemplate sql, String prefix, int limit) {
        long time = requireNonNull(sql.queryForObject("SELECT " + now, Long.class));
        return sql.query(
                "SELECT r.id" + FROM + "r.live_owner > '" + DUE
                        + "' AND r.live_owner < ? AND COALESCE(h.lease_end, 0) + r.retention <= ? AND r.expires_at > ?"
                        + " AND (LEFT(r.id, ?) = ? OR r.id = CONCAT(?, r.business_key)) ORDER BY r.live_owner LIMIT "
                        + limit,
                bind(List.of(DUE + (time + 1), time, time, prefix.length() + 1, prefix + "{", prefix)),
                (found, number) -> found.getString(1));
    }

    /** Inserts the row if none was seen, or else replaces the one that was. Returns false if another got there first. */
    boolean write(JdbcTemplate sql, @Nullable TableRow seen, TableRow row) {
        return contend(sql, writing(seen == null ? null : Match.of(seen), row));
    }

    /** A statement with its values. */
    record Statement(String text, List<? extends @Nullable Object> values) {}

    Statement writing(@Nullable Match seen, TableRow row) {
        List<@Nullable Object> values = new ArrayList<>(
                Arrays.asList(row.format(), String.valueOf(row.state()), Objects.toString(row.owner(), null)));
        values.addAll(
                row.isScheduled()
                        ? Arrays.asList(row.leaseLeft() + row.retention(), row.request())
                        : Collections.singletonList(row.liveOwner()));
        values.addAll(Arrays.asList(
                row.request(),
                row.spender(),
                row.attempt(),
                row.tokenValue(),
                row.tokenLife(),
                row.retention(),
                row.startedAt(),
                row.type(),
                ExactText.readable(row.key()),
                ExactText.readable(row.caller()),
                row.answer() == null
                        ? ExactText.write(row.key(), row.caller())
                        : row.answer().bytes(),
                row.leaseLeft(),
                row.lifeLeft()));
        values.addAll(seen == null ? List.of(row.id()) : seen.values());
        Writes writes = row.isScheduled() ? scheduled : row.format() == TableRow.VERSIONED ? versioned : plain;
        return new Statement(seen == null ? writes.insert() : writes.update() + seen.condition(), values);
    }

    Statement deleting(Match seen) {
        return new Statement("DELETE FROM onceguard_record" + seen.condition(), seen.values());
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

    /** Returns no answer in place of one that the database would reject each time that it was sent. */
    Answer storable(JdbcTemplate sql, String what, Answer answer) {
        if (dialect.accepts(sql, answer)) {
            return answer;
        }
        log.warn(what + " is not stored, so no repeat can get it. Its " + answer.bytes().length
                + " bytes need a max_allowed_packet of more than twice as many.");
        return Answer.NONE;
    }

    /** Makes the owner's running record done without reading it first. */
    boolean complete(JdbcTemplate sql, String id, Claim claim, Answer answer) {
        return contend(sql, completion(id, claim, answer));
    }

    Statement completion(String id, Claim claim, Answer answer) {
        return new Statement(
                complete,
                List.of(
                        claim.stored().request().text(),
                        claim.stored().spender(),
                        answer.bytes(),
                        claim.retention().toMillis(),
                        id,
                        claim.owner().toString()));
    }

    /**
     * Returns false if the transaction finds no such record. Any other failure is thrown, a deadlock too: the
     * transaction is lost with it, so the statement cannot be made again.
     */
    boolean inTransaction(JdbcTemplate sql, Statement statement) {
        try {
            return sql.update(pastSnapshot + statement.text(), bind(statement.values())) > 0;
        } catch (BadSqlGrammarException noSuchTable) {
            return false;
        } catch (DataAccessException e) {
            if (isNewerThanSnapshot(e)) {
                return false;
            }
            throw e;
        }
    }

    /** Returns false if the statement changed nothing, or lost to a competing one. */
    boolean contend(JdbcTemplate sql, Statement statement) {
        try {
            return sql.update(statement.text(), bind(statement.values())) > 0;
        } catch (DuplicateKeyException | ConcurrencyFailureException lost) {
            return false;
        } catch (DataAccessException e) {
            if (isNewerThanSnapshot(e)) {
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
