package dev.onceguard.store.jdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.store.Answer;
import dev.onceguard.store.Claim;
import dev.onceguard.store.ClaimResult;
import dev.onceguard.store.FoundRecord;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.RecordView;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Threads;
import dev.onceguard.store.TransactionalStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Keeps tokens and records in one table. A token's row becomes its record, so spending it is one update. */
@CommonsLog
public final class JdbcStore implements TransactionalStore {
    // Small enough that a batch holds its locks for milliseconds.
    private static final int PURGE_BATCH = 500;

    private final DataSource dataSource;
    private final String prefix;
    private final Table table;
    private final Connections connections;
    private final ScheduledExecutorService purger = Executors.newSingleThreadScheduledExecutor(Threads.named("purge"));

    @SuppressWarnings("FutureReturnValueIgnored") // It repeats until close().
    public JdbcStore(DataSource dataSource, String prefix, Duration timeout, boolean createTable, Duration purgeEvery) {
        this.dataSource = dataSource;
        this.prefix = prefix;
        table = new Table(Schema.prepare(dataSource, createTable));
        connections = new Connections(dataSource, timeout);
        purger.scheduleWithFixedDelay(this::purge, purgeEvery.toMillis(), purgeEvery.toMillis(), MILLISECONDS);
    }

    @Override
    public void issue(RecordId token, String value, Duration timeToLive) {
        Row row = Row.plain(id(token), Row.TOKEN, timeToLive.toMillis()).toBuilder()
                .tokenValue(value)
                .build();
        connections.run(connection -> {
            if (table.write(connection, null, row)) {
                return true;
            }
            Row seen = table.read(connection, row.id());
            return (seen != null && (seen.isLive() || table.write(connection, seen, row))) ? true : null;
        });
    }

    @Override
    public ClaimResult claim(Claim claim) {
        Row fresh = Row.open(id(claim.id()), claim);
        return connections.run(connection -> (!claim.id().isToken() && table.write(connection, null, fresh))
                ? new ClaimResult.Granted(1)
                : claimOver(connection, claim, fresh));
    }

    private @Nullable ClaimResult claimOver(Connection connection, Claim claim, Row fresh) throws SQLException {
        Row seen = table.read(connection, fresh.id());
        Row next = fresh;
        if (seen != null && seen.isLive() && !seen.isToken()) {
            FoundRecord found = seen.found();
            ClaimResult result = found == null ? ClaimResult.UNREADABLE : found.decide(claim);
            if (!result.equals(new ClaimResult.Granted(seen.attempt() + 1))) {
                return result;
            }
            next = fresh.toBuilder()
                    .attempt(seen.attempt() + 1)
                    .tokenValue(seen.tokenValue())
                    .tokenLife(seen.tokenLife())
                    .build();
        } else if (claim.id().isToken()) {
            if (seen == null || !seen.isLive() || !claim.submission().maySpend(String.valueOf(seen.tokenValue()))) {
                return ClaimResult.NO_SUCH_TOKEN;
            }
            next = fresh.toBuilder()
                    .tokenValue(seen.tokenValue())
                    .tokenLife(Math.max(seen.lifeLeft(), fresh.tokenLife()))
                    .build();
        }
        if (table.write(connection, seen, next)) {
            return new ClaimResult.Granted(next.attempt());
        }
        return isReleased(connection, claim.owner()) ? ClaimResult.TOO_LATE : null;
    }

    private boolean isReleased(Connection connection, UUID owner) throws SQLException {
        Row marker = table.read(connection, "!" + owner);
        if (marker != null && !marker.isLive()) {
            table.delete(connection, marker);
        }
        return marker != null && marker.isLive();
    }

    @Override
    public boolean renew(Claim claim) {
        Row beat = Row.plain("~" + claim.owner(), Row.HEARTBEAT, claim.lifeMillis()).toBuilder()
                .leaseLeft(claim.lease().toMillis())
                .build();
        return connections.run(connection -> {
            Row seen = table.read(connection, id(claim.id()));
            if (seen == null || !seen.is(RecordState.RUNNING, claim.owner())) {
                return false;
            }
            return table.write(connection, table.read(connection, beat.id()), beat) ? true : null;
        });
    }

    @Override
    public boolean complete(Claim claim, Answer answer) {
        return connections.run(connection -> table.complete(connection, id(claim.id()), claim, answer)
                ? Boolean.TRUE
                : end(connection, claim, row -> row.done(answer)));
    }

    @Override
    public boolean doubt(Claim claim) {
        return connections.run(connection -> end(connection, claim, row -> row.toBuilder()
                .state(RecordState.IN_DOUBT.letter())
                .lifeLeft(row.retention())
                .build()));
    }

    private @Nullable Boolean end(Connection connection, Claim claim, UnaryOperator<Row> ending) throws SQLException {
        Row seen = table.read(connection, id(claim.id()));
        Row anew = ending.apply(Row.open(id(claim.id()), claim));
        if (seen == null || !seen.isLive() || seen.isToken()) {
            if (isReleased(connection, claim.owner())) {
                return false;
            }
            return table.write(connection, seen, anew) ? true : null;
        }
        if (seen.is(RecordState.RUNNING, claim.owner())) {
            return table.write(connection, seen, ending.apply(seen)) ? true : null;
        }
        return seen.state() == anew.state()
                && Objects.equals(seen.owner(), anew.owner())
                && Objects.equals(seen.answer(), anew.answer());
    }

    @Override
    public void release(RecordId id, UUID owner) {
        Row marker = Row.plain("!" + owner, Row.MARKER, MARKER_LIFE.toMillis()).toBuilder()
                .owner(owner)
                .build();
        connections.run(connection -> {
            Row seen = table.read(connection, id(id));
            if (seen != null
                    && seen.format() == Row.FORMAT
                    && owner.toString().equals(seen.liveOwner())
                    && !free(connection, id, seen)) {
                return null;
            }
            // If the claim has landed meanwhile, this collides with it and the release starts over.
            return table.write(connection, table.read(connection, marker.id()), marker) ? true : null;
        });
    }

    @Override
    public @Nullable RecordView find(RecordId id) {
        return connections
                .run(connection -> Optional.ofNullable(table.read(connection, id(id))))
                .filter(row -> row.isLive() && !row.isToken())
                .map(row -> row.view(id))
                .orElse(null);
    }

    /** The cursor is the last live owner read. */
    @Override
    public RecordView.Page list(String cursor, int limit) {
        List<RecordView> found = new ArrayList<>();
        String next = cursor;
        while (next != null && found.size() < limit) {
            String after = next;
            List<Row> rows = connections.run(connection -> table.runningOrInDoubt(connection, after, limit));
            for (Row row : rows) {
                boolean token = !row.id().endsWith("}");
                RecordId id = new RecordId(
                        token
                                ? String.valueOf(row.key())
                                : row.id()
                                        .substring(
                                                row.id().indexOf('{') + 1,
                                                row.id().length() - 1));
                // Applications with other prefixes may share the table.
                if (row.id().equals(id(id)) && row.isLive() && row.view(id).isUnsettled()) {
                    found.add(row.view(id));
                }
            }
            next = rows.size() < limit ? null : rows.get(limit - 1).liveOwner();
        }
        return new RecordView.Page(found, next);
    }

    @Override
    public boolean resolve(RecordId id, UUID owner, boolean rerun) {
        return connections.run(connection -> {
            Row seen = table.read(connection, id(id));
            if (seen == null
                    || !seen.isLive()
                    || !owner.equals(seen.owner())
                    || !seen.view(id).isUnsettled()) {
                return false;
            }
            return (rerun ? free(connection, id, seen) : table.write(connection, seen, seen.done(Answer.NONE)))
                    ? true
                    : null;
        });
    }

    @Override
    public Map<String, String> describe() {
        return connections.run(connection -> {
            table.read(connection, "");
            return Map.of("store", "jdbc", "database", connection.getMetaData().getDatabaseProductName());
        });
    }

    private boolean free(Connection connection, RecordId id, Row seen) throws SQLException {
        return (id.isToken() && seen.isLive())
                ? table.write(connection, seen, seen.unspent())
                : table.delete(connection, seen);
    }

    @Override
    public boolean sharesTransaction() {
        return TransactionSynchronizationManager.getResource(dataSource) instanceof ConnectionHolder;
    }

    @Override
    public boolean completeInTransaction(Claim claim, Answer answer) {
        Connection connection = DataSourceUtils.getConnection(dataSource);
        try {
            return table.complete(connection, id(claim.id()), claim, answer);
        } catch (SQLException e) {
            throw StoreException.from(e, true);
        } finally {
            DataSourceUtils.releaseConnection(connection, dataSource);
        }
    }

    private void purge() {
        try {
            for (int found = PURGE_BATCH; found == PURGE_BATCH; ) {
                found = connections.run(connection -> {
                    List<Row> expired = table.expired(connection, PURGE_BATCH);
                    table.deleteAll(connection, expired);
                    return expired.size();
                });
            }
        } catch (StoreException e) {
            log.warn("Expired rows were not purged this time: " + e.getMessage());
        }
    }

    private String id(RecordId id) {
        return prefix + (id.isToken() ? id.name() : "{" + id.name() + "}");
    }

    @Override
    public void close() {
        purger.shutdownNow();
        connections.close();
    }
}
