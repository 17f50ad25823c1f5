package dev.onceguard.store.jdbc;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.store.BlockingCalls;
import dev.onceguard.store.PendingCall;
import dev.onceguard.store.Slot;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Threads;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * Lets the writes of concurrent requests share a commit. A write that finds none under way is sent at once and by itself. Those that
 * arrive meanwhile go together. What a batch has not written, for whatever reason that the database gave, goes on by itself.
 */
@RequiredArgsConstructor
final class Batches implements AutoCloseable {
    private static final int MOST_WRITES = 64;
    private static final int LARGEST_WRITE = 16 * 1024;
    /** For the batch before it. So a distant database, a lock or a dead connection costs the next one no more than this. */
    private static final long LONGEST_WAIT_MICROS = 2000;
    /** A pool may take seconds to find that the connection which it would hand out is dead. So after this, another batch asks too. */
    private static final long LONGEST_BORROWING_NANOS = MILLISECONDS.toNanos(25);

    /** A write, and the steps that make it by itself: from the start, or after a statement that has not written it. */
    record Swap(Write write, Connections.Step<Slot> unseen, Connections.Step<Slot> afterReading) {}

    private record Entry(Swap swap, PendingCall<Slot> call) {}

    // These stand for some 10,000 writes.
    private final BlockingCalls threads = new BlockingCalls(Threads.unqueued("store-batch", 160), false);
    private final Connections connections;
    private final BatchStatement statement;

    // The rest is guarded by this object's lock.
    private final Map<String, Entry> waiting = new LinkedHashMap<>();
    /** The batches that have no connection yet. Each takes the oldest writes once it has, and together they have room for all. */
    private int unfilled;

    private long lastBegun;
    private CountDownLatch lastEnded = new CountDownLatch(0);

    CompletableFuture<Slot> send(Swap swap) {
        Write write = swap.write();
        if (write.next instanceof Slot.Empty || write.size() > LARGEST_WRITE) {
            return connections.run(swap.unseen());
        }
        Entry entry = new Entry(swap, new PendingCall<>(() -> {}));
        Batch begun;
        synchronized (this) {
            if (waiting.putIfAbsent(write.id, entry) != null) {
                return connections.run(swap.unseen());
            }
            long now = System.nanoTime();
            if (waiting.size() <= unfilled * MOST_WRITES && now - lastBegun < LONGEST_BORROWING_NANOS) {
                return entry.call();
            }
            begun = new Batch(lastEnded);
            unfilled++;
            lastBegun = now;
            lastEnded = begun.ended;
        }
        begun.start();
        return entry.call();
    }

    /** A batch that got no connection takes only the writes for which the others have no room. */
    private synchronized List<Entry> fill(boolean connected) {
        unfilled--;
        int count = connected ? MOST_WRITES : Math.max(0, waiting.size() - unfilled * MOST_WRITES);
        List<Entry> taken = new ArrayList<>();
        for (Iterator<Entry> oldest = waiting.values().iterator();
                oldest.hasNext() && taken.size() < count;
                oldest.remove()) {
            taken.add(oldest.next());
        }
        return taken;
    }

    @RequiredArgsConstructor
    private final class Batch {
        final CountDownLatch ended = new CountDownLatch(1);
        private final CountDownLatch earlierEnded;
        private volatile @Nullable List<Entry> entries;

        /** Its writes are confirmed once its connection is back in the pool. */
        @SuppressWarnings("FutureReturnValueIgnored") // Each entry has its own.
        void start() {
            threads.submit(() -> {
                        earlierEnded.await(LONGEST_WAIT_MICROS, MICROSECONDS);
                        return connections.with(this::write);
                    })
                    .whenComplete((confirmation, failure) -> {
                        ended.countDown();
                        if (failure == null) {
                            confirmation.run();
                        } else {
                            requireNonNullElseGet(entries, () -> fill(false))
                                    .forEach(entry -> entry.call().completeExceptionally(failure));
                        }
                    });
        }

        private Runnable write(Connection connection) throws SQLException {
            List<Entry> wanted =
                    fill(true).stream().filter(entry -> entry.call().take()).toList();
            entries = wanted;
            if (wanted.isEmpty()) {
                return () -> {};
            }
            if (wanted.size() == 1) {
                Slot held = Connections.repeat(wanted.get(0).swap().unseen(), connection);
                return () -> wanted.get(0).call().complete(held);
            }
            Set<String> written = writeTogether(wanted, connection);
            return () -> wanted.forEach(entry -> {
                Write write = entry.swap().write();
                if (written.contains(write.id)) {
                    entry.call().complete(write.next);
                } else {
                    goOnAlone(entry);
                }
            });
        }
    }

    private Set<String> writeTogether(List<Entry> entries, Connection connection) throws SQLException {
        try {
            return statement.send(
                    connection,
                    entries.stream().map(entry -> entry.swap().write()).toList());
        } catch (SQLException e) {
            if (mayBeCommitted(e, connection)) {
                throw e;
            }
            return Set.of();
        }
    }

    /** The classes 08 and 57 are a connection that has failed, and a server that was stopped, which may have been during the commit. */
    private static boolean mayBeCommitted(SQLException failure, Connection connection) throws SQLException {
        return connection.isClosed()
                || requireNonNullElse(failure.getSQLState(), "08").matches("(08|57).*");
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The entry has its own.
    private void goOnAlone(Entry entry) {
        connections
                .run(sql -> {
                    if (entry.call().isDone()) {
                        throw new StoreException("Its caller has given up", false);
                    }
                    return entry.swap().afterReading().run(sql);
                })
                .whenComplete((held, failure) -> {
                    if (failure == null) {
                        entry.call().complete(held);
                    } else {
                        entry.call().completeExceptionally(failure);
                    }
                });
    }

    @Override
    public void close() {
        threads.close();
    }
}
