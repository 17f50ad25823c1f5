package dev.onceguard.store.jdbc;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.record.Claim;
import dev.onceguard.store.Answer;
import dev.onceguard.store.ClaimResult;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordView;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Stages;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Threads;
import dev.onceguard.store.TransactionalStore;
import dev.onceguard.store.Transitions;
import dev.onceguard.store.Transitions.Change;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.sql.DataSource;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.function.SingletonSupplier;

/** Keeps tokens and records in one table. A token's row becomes its record, so spending it is one update. */
@CommonsLog
public final class JdbcStore implements TransactionalStore {
    // Small enough that a batch holds its locks for milliseconds.
    private static final int PURGE_BATCH = 500;

    private final DataSource dataSource;
    private final String prefix;
    private final Duration timeout;

    private final Table table;
    private final Connections connections;
    private final JdbcTemplate inTransaction;
    /** Lazy, since it connects to every database, and only transactional work needs to know. */
    private final Supplier<Boolean> routed;

    private final Threads.Repeated purger;

    public JdbcStore(DataSource dataSource, String prefix, Duration timeout, boolean createTable, Duration purgeEvery) {
        this.dataSource = dataSource;
        this.prefix = prefix;
        this.timeout = timeout;

        table = Schema.prepare(dataSource, createTable);
        connections = new Connections(dataSource, timeout);
        routed = SingletonSupplier.of(() -> Routing.writesToSeveralDatabases(dataSource));
        inTransaction = new JdbcTemplate(dataSource);
        purger = Threads.repeat("purge", purgeEvery, this::purge);
    }

    @Override
    public CompletableFuture<Boolean> issue(RecordId token, String value, Duration timeToLive) {
        Slot.Token issued = new Slot.Token(value, timeToLive.toMillis());
        return connections.run(sql -> table.write(sql, null, row(token, issued))
                ? Boolean.TRUE
                : apply(sql, token, found -> Transitions.issue(found, issued)));
    }

    /** A key is mostly new, so its record is inserted unseen. A marker makes any write of its attempt's claim fail. */
    @Override
    public CompletableFuture<ClaimResult> claim(Claim claim) {
        return connections.run(sql -> {
            if (!claim.id().isToken() && table.write(sql, null, row(claim.id(), Transitions.opened(claim)))) {
                return new ClaimResult.Granted(1);
            }
            ClaimResult result = apply(sql, claim.id(), found -> Transitions.claim(found, claim, () -> false));
            return result == null && isReleased(sql, claim.owner()) ? ClaimResult.TOO_LATE : result;
        });
    }

    /** Returns null if the row has changed since it was read. */
    private <T> @Nullable T apply(JdbcTemplate sql, RecordId id, Function<Slot, Change<T>> transition) {
        TableRow seen = table.read(sql, id(id));
        Change<T> change = transition.apply(TableRow.slot(seen, id));
        Slot next = change.next();
        return next == null || write(sql, id, seen, next) ? change.result() : null;
    }

    private boolean write(JdbcTemplate sql, RecordId id, @Nullable TableRow seen, Slot next) {
        return table.contend(sql, replacing(sql, id, seen == null ? null : Table.Match.of(seen), next));
    }

    private Table.Statement replacing(JdbcTemplate sql, RecordId id, Table.@Nullable Match seen, Slot next) {
        if (next instanceof Slot.Empty) {
            return table.deleting(requireNonNull(seen));
        }
        TableRow row = row(id, next);
        Answer large = row.answer();
        return table.writing(
                seen,
                large == null
                        ? row
                        : row.toBuilder()
                                .answer(table.storable(sql, "An answer or a result", large))
                                .build());
    }

    private TableRow row(RecordId id, Slot slot) {
        return TableRow.of(id(id), id, slot);
    }

    private Slot read(JdbcTemplate sql, RecordId id) {
        return TableRow.slot(table.read(sql, id(id)), id);
    }

    private boolean isReleased(JdbcTemplate sql, UUID owner) {
        TableRow marker = table.read(sql, TableRow.markerId(owner));
        if (marker != null && !marker.isLive()) {
            table.contend(sql, table.deleting(Table.Match.of(marker)));
        }
        return marker != null && marker.isLive();
    }

    @Override
    public CompletableFuture<Boolean> renew(Claim claim) {
        return connections.run(sql -> {
            Slot renewed = Transitions.renew(read(sql, claim.id()), claim).next();
            if (renewed == null) {
                return false;
            }
            TableRow beat = TableRow.heartbeat(claim, renewed.life());
            return table.write(sql, table.read(sql, beat.id()), beat) ? true : null;
        });
    }

    @Override
    public CompletableFuture<Boolean> complete(Claim claim, Answer answer) {
        return connections.run(sql -> {
            Answer kept = storable(sql, claim, answer);
            return table.complete(sql, id(claim.id()), claim, kept) ? Boolean.TRUE : end(sql, claim, kept);
        });
    }

    private Answer storable(JdbcTemplate sql, Claim claim, Answer answer) {
        return table.storable(sql, "An answer of " + claim.submission().type(), answer);
    }

    @Override
    public CompletableFuture<Boolean> doubt(Claim claim) {
        return connections.run(sql -> end(sql, claim, null));
    }

    private @Nullable Boolean end(JdbcTemplate sql, Claim claim, @Nullable Answer answer) {
        return apply(
                sql, claim.id(), found -> Transitions.end(found, claim, answer, () -> isReleased(sql, claim.owner())));
    }

    @Override
    public CompletableFuture<Boolean> release(RecordId id, UUID owner, Duration markerLife, Duration leastTokenLife) {
        TableRow marker = TableRow.marker(owner, markerLife);
        return connections.run(sql -> {
            TableRow seen = table.read(sql, id(id));
            Slot found = TableRow.slot(seen, id);
            Slot next = Transitions.release(found, owner, leastTokenLife).next();
            if (seen != null && owner.toString().equals(seen.liveOwner())) {
                // The marker cannot stand beside this row. An expired one is removed, and any other bars by itself.
                if (found instanceof Slot.Unreadable || found instanceof Slot.Versioned) {
                    return true;
                }
                if (!write(sql, id, seen, requireNonNullElse(next, Slot.EMPTY))) {
                    return null;
                }
            }
            // If the claim has landed meanwhile, this collides with it and the release starts over.
            return table.write(sql, table.read(sql, marker.id()), marker) ? true : null;
        });
    }

    @Override
    public CompletableFuture<Optional<RecordView>> find(RecordId id) {
        return connections.run(sql -> RecordView.of(id, read(sql, id)));
    }

    @Override
    public CompletableFuture<Slot> read(RecordId id) {
        return connections.run(sql -> read(sql, id));
    }

    /** It writes unseen. Only an insert that fails is worth a look, since a row that has expired may be in its way. */
    @Override
    public CompletableFuture<Boolean> swap(RecordId id, Slot seen, Slot next) {
        return connections.run(sql -> table.contend(sql, replacing(sql, id, match(id, seen), next))
                ? Boolean.TRUE
                : seen instanceof Slot.Empty
                        ? apply(sql, id, found -> Transitions.swap(found, seen, next))
                        : Boolean.FALSE);
    }

    private Table.@Nullable Match match(RecordId id, Slot seen) {
        return seen instanceof Slot.Empty ? null : Table.Match.like(row(id, seen));
    }

    /** The cursor is the last live owner read. */
    @Override
    public CompletableFuture<RecordView.Page> scan(String cursor, int count) {
        return connections.run(sql -> {
            List<TableRow> rows = table.runningOrInDoubt(sql, cursor, count);
            return new RecordView.Page(
                    rows.stream()
                            // Applications with other prefixes may share the table.
                            .filter(row -> row.id().equals(id(row.recordId())))
                            .flatMap(row -> unsettled(row).stream())
                            .toList(),
                    rows.size() < count ? null : rows.get(count - 1).storedLiveOwner());
        });
    }

    @Override
    public CompletableFuture<List<RecordId>> due(int count, Set<RecordId> except) {
        return connections.run(sql -> table.due(sql, prefix, count + except.size()).stream()
                .map(id -> new RecordId(id.substring(prefix.length()).replaceAll("[{}]", "")))
                .filter(id -> !except.contains(id))
                .limit(count)
                .toList());
    }

    private static Optional<RecordView> unsettled(TableRow row) {
        Slot slot = TableRow.slot(row, row.recordId());
        return slot.isUnsettled() ? RecordView.of(row.recordId(), slot) : Optional.empty();
    }

    @Override
    public CompletableFuture<Boolean> resolve(RecordId id, UUID owner, @Nullable Answer answer) {
        return connections.run(sql -> apply(sql, id, found -> Transitions.resolve(found, owner, answer)));
    }

    /** A database that can be read may still take no claim. The row that this writes has expired, so it counts for nothing. */
    @Override
    public CompletableFuture<Map<String, String>> describe() {
        return connections.run(sql -> {
            TableRow probe = TableRow.marker(UUID.randomUUID(), Duration.ofSeconds(-1));
            table.write(sql, null, probe);
            table.deleteAll(sql, List.of(probe.id()));
            return Map.of("store", "jdbc", "database", String.valueOf(sql.execute((Connection connection) -> connection
                    .getMetaData()
                    .getDatabaseProductName())));
        });
    }

    @Override
    public boolean isRouted() {
        return routed.get();
    }

    @Override
    public boolean sharesTransaction() {
        return TransactionSynchronizationManager.getResource(dataSource) instanceof ConnectionHolder;
    }

    @Override
    public boolean completeInTransaction(Claim claim, Answer answer) {
        return inTransaction(() -> table.completion(id(claim.id()), claim, storable(inTransaction, claim, answer)));
    }

    @Override
    public boolean swapInTransaction(RecordId id, Slot seen, Slot next) {
        return inTransaction(() -> replacing(inTransaction, id, match(id, seen), next));
    }

    private boolean inTransaction(Supplier<Table.Statement> statement) {
        try {
            return table.inTransaction(inTransaction, statement.get());
        } catch (DataAccessException e) {
            throw StoreException.from(e, true);
        }
    }

    /** The transaction still holds a connection, so the wait for a second one must end even if the pool is empty. */
    @Override
    public boolean isStillOwner(Claim claim) {
        return connections
                .run(sql -> Transitions.renew(read(sql, claim.id()), claim).result())
                .orTimeout(timeout.toMillis(), MILLISECONDS)
                .exceptionally(cannotTell -> false)
                .join();
    }

    private void purge() {
        try {
            for (int found = PURGE_BATCH; found == PURGE_BATCH; ) {
                found = Stages.await(connections.run(sql -> {
                    List<String> expired = table.expired(sql, PURGE_BATCH);
                    table.deleteAll(sql, expired);
                    return expired.size();
                }));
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
        purger.close();
        connections.close();
    }
}
