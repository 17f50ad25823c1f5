package dev.onceguard.store.jdbc;

import static java.util.Objects.requireNonNull;

import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Stages;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Threads;
import dev.onceguard.store.TransactionalStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import javax.sql.DataSource;
import lombok.SneakyThrows;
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
    private static final int BATCH = 500;

    /** PostgreSQL's state for each statement that follows a failed one in its transaction. */
    private static final String ABORTED = "25P02";

    private final DataSource dataSource;
    private final DataSource pool;
    private final String prefix;

    private final Table table;
    private final Connections connections;
    private final @Nullable Batches batches;
    private final JdbcTemplate inTransaction;
    /** Lazy, since it connects to every database, and only transactional work needs to know. */
    private final Supplier<Boolean> routed;

    private final Threads.Repeated purger;

    public JdbcStore(DataSource dataSource, String prefix, Duration timeout, boolean createTable, Duration purgeEvery) {
        this(dataSource, dataSource, prefix, timeout, createTable, purgeEvery);
    }

    /** All but what joins a transaction goes through the pool. If that is not the application's, the store closes it. */
    public JdbcStore(
            DataSource dataSource,
            DataSource pool,
            String prefix,
            Duration timeout,
            boolean createTable,
            Duration purgeEvery) {
        this.pool = pool;
        this.dataSource = dataSource;
        this.prefix = prefix;

        table = Schema.prepare(dataSource, createTable);
        connections = new Connections(pool, timeout);
        batches = table.dialect.takesBatches() ? new Batches(connections, new BatchStatement(table.writes)) : null;
        routed = SingletonSupplier.of(() -> Routing.writesToSeveralDatabases(dataSource));
        inTransaction = new JdbcTemplate(dataSource);
        purger = Threads.repeat("purge", purgeEvery, this::purge);
    }

    @Override
    public CompletableFuture<Slot> read(RecordId id, int room) {
        return connections.run(sql -> slot(table.read(sql, id(id))));
    }

    private static Slot slot(@Nullable TableRow row) {
        return row == null ? Slot.EMPTY : row.slot();
    }

    /** It writes unseen, and reads only if that fails. The row may then be what was seen all the same, such as one that has expired. */
    @Override
    public CompletableFuture<Slot> swap(RecordId name, Slot seen, Slot next, int room) {
        if (seen instanceof Slot.Empty && next instanceof Slot.Empty) {
            return read(name, room);
        }
        Write write = Write.of(prefix, name, seen, next);
        Connections.Step<Slot> afterReading = sql -> swapAfterReading(sql, write);
        if (!write.needsNoRead()) {
            return connections.run(afterReading);
        }
        Connections.Step<Slot> unseen = sql -> {
            table.requireRoom(sql, write);
            return table.contend(sql, table.writes.overUnexpired(write)) ? next : afterReading.run(sql);
        };
        return batches == null ? connections.run(unseen) : batches.send(new Batches.Swap(write, unseen, afterReading));
    }

    private @Nullable Slot swapAfterReading(JdbcTemplate sql, Write write) {
        TableRow row = table.read(sql, write.id);
        Slot found = slot(row);
        if (!found.isStill(write.seen)) {
            return found;
        }
        boolean written;
        if (write.next instanceof Slot.Row renewal && renewal.renews(write.seen)) {
            written = table.beat(sql, renewal.owner(), renewal.lease(), heartbeatLife(renewal, requireNonNull(row)));
        } else {
            table.requireRoom(sql, write);
            written = table.contend(sql, row == null ? table.writes.insert(write) : table.writes.over(row, write));
        }
        return written ? write.next : null;
    }

    /** A heartbeat outlasts its lease only where it must keep the record from expiring. */
    private static long heartbeatLife(Slot.Row renewal, TableRow row) {
        return renewal.life() > row.ownLife() + renewal.lease() / 10 ? renewal.life() : renewal.lease();
    }

    /**
     * The index of open rows is in the order of their due times, which each try changes. So it goes by the digests of their ids, which
     * also keeps tokens out of the cursor.
     */
    @Override
    public CompletableFuture<Scan<Named>> scan(String cursor, int count) {
        return connections.run(sql -> {
            NavigableMap<String, String> open = new TreeMap<>();
            table.openIds(sql).forEach(id -> open.put(Digest.of("row", id).text(), id));
            List<String> digests =
                    open.tailMap(cursor, false).keySet().stream().limit(count).toList();
            return new Scan<>(
                    named(table.read(sql, digests.stream().map(open::get).toList())),
                    digests.size() < count ? null : digests.get(count - 1),
                    null);
        });
    }

    /** They stand together in the primary key. The cursor is the end of the last name. */
    @Override
    public CompletableFuture<Scan<Named>> stories(String cursor, int count) {
        String start = prefix + "{" + RecordId.STORY;
        return connections.run(sql -> {
            List<String> ids = table.ids(sql, start + (cursor.isEmpty() ? "" : cursor + "}"), count).stream()
                    .filter(id -> id.startsWith(start))
                    .toList();
            return new Scan<>(
                    named(table.read(sql, ids)),
                    ids.size() < count
                            ? null
                            : ids.get(count - 1).substring(start.length()).replace("}", ""),
                    null);
        });
    }

    private List<Named> named(List<TableRow> rows) {
        return rows.stream()
                .filter(row -> row.hasPrefix(prefix))
                .map(row -> new Named(TableRow.recordId(prefix, row.id()), row.slot()))
                .toList();
    }

    @Override
    public CompletableFuture<List<Due>> due(long from, int count) {
        return connections.run(sql -> table.due(sql, prefix, from, count));
    }

    /** The names of a prefix's keys stand together in the primary key. The cursor is the last one read. */
    @Override
    public CompletableFuture<Scan<RecordId>> idsEndingIn(String ending, String cursor) {
        String start = prefix + "{";
        return connections.run(sql -> {
            List<String> ids = table.ids(sql, start + cursor, BATCH).stream()
                    .filter(id -> id.startsWith(start))
                    .toList();
            return new Scan<>(
                    ids.stream()
                            .filter(id -> id.endsWith(ending + "}"))
                            .map(id -> TableRow.recordId(prefix, id))
                            .toList(),
                    ids.size() < BATCH ? null : ids.get(BATCH - 1).substring(start.length()),
                    null);
        });
    }

    /** A database that can be read may still take no claim. The row that this writes has expired, so it counts for nothing. */
    @Override
    public CompletableFuture<Map<String, String>> describe() {
        return connections.run(sql -> {
            UUID probe = UUID.randomUUID();
            table.beat(sql, probe, -1000, -1000);
            table.deleteAll(sql, List.of("~" + probe));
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
    public boolean swapInTransaction(RecordId name, Slot seen, Slot next) {
        Write write = Write.of(prefix, name, seen, next);
        try {
            table.requireRoom(inTransaction, write);
            return table.inTransaction(inTransaction, table.writes.overSeen(write));
        } catch (DataAccessException e) {
            if (e.getCause() instanceof SQLException cause && ABORTED.equals(cause.getSQLState())) {
                throw new IllegalStateException(
                        "Transactional work was rolled back, because it caught an SQL error, after which PostgreSQL"
                                + " commits nothing. Let the error rise, or avoid it, as with ON CONFLICT DO NOTHING.",
                        e);
            }
            throw StoreException.from(e, true);
        }
    }

    private void purge() {
        try {
            for (int found = BATCH; found == BATCH; ) {
                found = Stages.await(connections.run(sql -> {
                    List<String> expired = table.expired(sql, BATCH);
                    table.deleteAll(sql, expired);
                    return expired.size();
                }));
            }
        } catch (StoreException e) {
            log.warn("Expired rows were not purged this time: " + e.getMessage());
        }
    }

    private String id(RecordId id) {
        return TableRow.id(prefix, id);
    }

    @Override
    @SneakyThrows
    @SuppressWarnings("ReferenceEquality") // A proxy's equals may be its target's.
    public void close() {
        purger.close();
        connections.close();
        if (batches != null) {
            batches.close();
        }
        if (pool != dataSource) {
            ((AutoCloseable) pool).close();
        }
    }
}
