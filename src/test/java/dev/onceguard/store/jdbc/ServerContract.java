package dev.onceguard.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Slot.Kind;
import dev.onceguard.store.Stages;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.FaultProxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.SneakyThrows;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** On a database server, writes that arrive together stay independent of each other, whether or not they share a commit. */
abstract class ServerContract extends JdbcContract {
    private static final int POOL = 6;

    record Swap(RecordId id, Slot seen, Slot next) {}

    /** An instance whose writes all arrive while its pool is taken, so that they are sent together. */
    static final class Crowded implements AutoCloseable {
        private final HikariDataSource pool = new HikariDataSource();
        private final JdbcStore store;
        private final List<Connection> taken = new ArrayList<>();

        Crowded(String url, Duration timeout) {
            pool.setJdbcUrl(url);
            pool.setMaximumPoolSize(POOL);
            store = new JdbcStore(pool, "idempotent:", timeout, false, RETENTION);
        }

        @SneakyThrows
        List<CompletableFuture<Slot>> queue(List<Swap> swaps) {
            while (taken.size() < POOL) {
                taken.add(pool.getConnection());
            }
            return swaps.stream()
                    .map(swap -> store.swap(swap.id(), swap.seen(), swap.next(), Store.WHOLE))
                    .toList();
        }

        @SneakyThrows
        void release() {
            for (Connection connection : taken) {
                connection.close();
            }
            taken.clear();
        }

        List<CompletableFuture<Slot>> send(List<Swap> swaps) {
            List<CompletableFuture<Slot>> replies = queue(swaps);
            release();
            return replies;
        }

        @Override
        public void close() {
            store.close();
            pool.close();
        }
    }

    ServerContract(Database database) {
        super(database);
    }

    Crowded crowded() {
        return new Crowded(database.url(), Duration.ofSeconds(60));
    }

    private Swap replacing(Slot seen, Slot next) {
        return new Swap(seen instanceof Slot.Empty ? id(next instanceof Slot.Token) : put(seen), seen, next);
    }

    /** One of each kind that the engine makes. */
    List<Swap> ordinary() {
        Slot.Token token = new Slot.Token("value", 60_000);
        return List.of(
                replacing(Slot.EMPTY, row(Kind.RUNNING)),
                replacing(Slot.EMPTY, token),
                replacing(token, row(Kind.RUNNING)),
                replacing(row(Kind.RUNNING), row(Kind.RUNNING).withPause(1000)),
                replacing(row(Kind.RUNNING), row(Kind.FINAL)));
    }

    void assertWritten(List<Swap> swaps, List<CompletableFuture<Slot>> replies) {
        for (int i = 0; i < swaps.size(); i++) {
            await().until(replies.get(i)::isDone);
            assertThat(replies.get(i).join()).isSameAs(swaps.get(i).next());
            assertIs(store().read(swaps.get(i).id()), swaps.get(i).next());
        }
    }

    private static Predicate<Slot> stillAs(Slot seen) {
        return found -> found.isStill(seen);
    }

    static List<Swap> after(Swap first, List<Swap> others) {
        return Stream.concat(Stream.of(first), others.stream()).toList();
    }

    @Test
    void writesThatArriveTogetherEachReplaceOnlyWhatTheySaw() {
        Slot held = row(Kind.RUNNING);
        Slot.Token token = new Slot.Token("value", 60_000);
        Slot expired = row(Kind.FINAL).withLife(1);
        List<Swap> losers = List.of(
                new Swap(put(held), Slot.EMPTY, row(Kind.RUNNING)),
                new Swap(put(row(Kind.RUNNING)), held, row(Kind.FINAL)),
                new Swap(id(false), held, row(Kind.FINAL)),
                new Swap(put(expired), expired, row(Kind.RUNNING)),
                new Swap(put(token), new Slot.Token("other", 60_000), row(Kind.RUNNING)),
                new Swap(put(token), new Slot.Token("value", 1000), row(Kind.RUNNING)));
        List<Swap> winners = after(new Swap(put(expired), Slot.EMPTY, row(Kind.RUNNING)), ordinary());
        List<Slot> before = losers.stream().map(swap -> store().read(swap.id())).toList();
        try (Crowded instance = crowded()) {
            List<CompletableFuture<Slot>> lost = instance.queue(losers);

            assertWritten(winners, instance.send(winners));
            for (int i = 0; i < losers.size(); i++) {
                assertThat(List.of(
                                lost.get(i).join(), store().read(losers.get(i).id())))
                        .allMatch(stillAs(before.get(i)));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRowThatAnOpenTransactionHasWrittenHoldsUpNoOther(boolean inserted) throws SQLException {
        Swap locked = replacing(inserted ? Slot.EMPTY : row(Kind.RUNNING), row(Kind.FINAL));
        List<Swap> others = ordinary();
        try (Crowded instance = crowded();
                Connection transaction = pool.getConnection()) {
            lock(transaction, locked.id(), inserted);

            List<CompletableFuture<Slot>> replies = instance.send(after(locked, others));

            assertWritten(others, replies.subList(1, replies.size()));
            assertThat(replies.get(0)).isNotDone();
            transaction.rollback();
            assertWritten(List.of(locked), replies);
        }
    }

    /** Statistics of a few large rows make the index of expiry times look cheaper than the primary key. */
    @Test
    void aTokenIsSpentBesideALockedRowWhateverTheStatisticsSay() throws SQLException {
        IntStream.range(0, 8).forEach(i -> put(Slot.Row.ofFinal(i, RETENTION.toMillis(), noise(7000))));
        try (Connection connection = pool.getConnection()) {
            Connections.on(connection)
                    .execute("ANALYZE " + (database.url().contains("postgres") ? "" : "TABLE ") + "onceguard_record");
        }
        empty();
        RecordId locked = put(row(Kind.RUNNING));
        List<Swap> spend = List.of(replacing(new Slot.Token("value", 60_000), row(Kind.RUNNING)));
        try (Crowded instance = new Crowded(database.url(), Duration.ofSeconds(5));
                Connection transaction = pool.getConnection()) {
            lock(transaction, locked, false);

            assertWritten(spend, instance.send(spend));
        }
    }

    static void lock(Connection transaction, RecordId id, boolean byInserting) {
        Connections.on(transaction)
                .update(
                        byInserting
                                ? "INSERT INTO onceguard_record (id, format, state, attempt, lease_end, expires_at, token_life,"
                                        + " retention, started_at) VALUES (?, 1, 'T', 0, 0, 0, 0, 0, 0)"
                                : "UPDATE onceguard_record SET started_at = started_at + 1 WHERE id = ?",
                        TableRow.id("idempotent:", id));
    }

    @Test
    void aRowThatTheDatabaseRejectsFailsNoOther() {
        Swap bad = replacing(row(Kind.RUNNING), row(Kind.LISTED).withPause(12_345));
        List<Swap> others = ordinary();
        update("ALTER TABLE onceguard_record ADD CONSTRAINT picky CHECK (retention <> 12345)");
        try (Crowded instance = crowded()) {
            List<CompletableFuture<Slot>> replies = instance.send(after(bad, others));

            assertWritten(others, replies.subList(1, replies.size()));
            assertThatThrownBy(() -> Stages.await(replies.get(0))).hasMessageContaining("picky");
            assertIs(store().read(bad.id()), bad.seen());
        } finally {
            update("ALTER TABLE onceguard_record DROP CONSTRAINT picky");
        }
    }

    @Test
    void twoInstancesThatWriteTheSameRowsInOppositeOrdersEachGetAnAnswerAndOneWins() {
        try (Crowded one = crowded();
                Crowded other = crowded()) {
            for (int round = 0; round < 10; round++) {
                List<Swap> ours = IntStream.range(0, 30)
                        .mapToObj(i -> replacing(i % 3 == 0 ? row(Kind.RUNNING) : Slot.EMPTY, row(Kind.RUNNING)))
                        .toList();
                List<Swap> theirs = new ArrayList<>(ours.stream()
                        .map(swap -> new Swap(swap.id(), swap.seen(), row(Kind.RUNNING)))
                        .toList());
                Collections.reverse(theirs);
                List<CompletableFuture<Slot>> toUs = one.queue(ours);
                List<CompletableFuture<Slot>> toThem = other.send(theirs);
                one.release();

                for (int i = 0; i < ours.size(); i++) {
                    List<Slot> told = List.of(
                            toUs.get(i).join(), toThem.get(ours.size() - 1 - i).join());
                    assertThat(told).allMatch(store().read(ours.get(i).id())::isStill);
                    assertThat(told.get(0).isStill(ours.get(i).seen())).isFalse();
                }
            }
        }
    }

    @Test
    void aCommitWhoseReplyIsLostIsUnknownToEachOfItsWrites() {
        List<Swap> swaps = ordinary();
        try (FaultProxy network = new FaultProxy(database.port);
                Crowded instance = new Crowded(database.url(network.port()), Duration.ofSeconds(2))) {
            List<CompletableFuture<Slot>> replies = instance.queue(swaps);
            network.dropRepliesAfter.set("onceguard_record");
            instance.release();

            for (CompletableFuture<Slot> reply : replies) {
                assertThatThrownBy(() -> Stages.await(reply))
                        .isInstanceOfSatisfying(StoreException.class, failure -> assertThat(failure.sent())
                                .isTrue());
            }
            assertThat(swaps).anyMatch(swap -> store().read(swap.id()).isStill(swap.next()));
            network.cut();
        }
    }
}
