package dev.onceguard.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Slot.Kind;
import dev.onceguard.store.Stages;
import dev.onceguard.store.StoreException;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.FaultProxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;

@Tag("full")
class PostgresStoreTest extends ServerContract {
    PostgresStoreTest() {
        super(new Database("postgresql"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void writesThatArriveTogetherShareOneCommitEvenBesideALockedRow(boolean claimed) throws SQLException {
        Slot running = row(Kind.RUNNING);
        Swap locked = new Swap(put(running), claimed ? Slot.EMPTY : running, row(Kind.FINAL));
        List<Swap> others = ordinary();
        try (Crowded instance = crowded();
                Connection transaction = pool.getConnection()) {
            lock(transaction, locked.id(), false);

            List<CompletableFuture<Slot>> replies = instance.send(after(locked, others));

            assertWritten(others, replies.subList(1, replies.size()));
            assertThat(database.count(
                            "SELECT COUNT(DISTINCT CAST(xmin AS TEXT)) FROM onceguard_record WHERE id <> ?",
                            TableRow.id("idempotent:", locked.id())))
                    .isOne();
        }
    }

    @Test
    void aConnectionThatThePoolIsSlowToHandOutHoldsUpNoLaterWrite() {
        AtomicBoolean slow = new AtomicBoolean();
        CompletableFuture<Boolean> handedOut = new CompletableFuture<>();
        DataSource checking = new DelegatingDataSource(pool) {
            @Override
            public Connection getConnection() throws SQLException {
                if (slow.getAndSet(false)) {
                    handedOut.join();
                }
                return super.getConnection();
            }
        };
        try (JdbcStore instance = new JdbcStore(checking, "idempotent:", Duration.ofSeconds(10), false, RETENTION)) {
            List<CompletableFuture<Slot>> sent = new CopyOnWriteArrayList<>();
            Supplier<CompletableFuture<Slot>> write = () -> instance.swap(id(false), Slot.EMPTY, row(Kind.FINAL), 0);
            slow.set(true);
            CompletableFuture<Slot> first = write.get();
            await().untilFalse(slow);

            await().until(() -> sent.add(write.get()) && first.isDone());

            assertThat(first.join()).isInstanceOf(Slot.Row.class);
            assertThat(database.count("SELECT COUNT(*) FROM onceguard_record")).isLessThan(64);
            // None may land in the next test.
            handedOut.complete(true);
            sent.forEach(CompletableFuture::join);
        } finally {
            handedOut.complete(true);
        }
    }

    /** The first sending could still land after a second one had been confirmed, and its record had gone again. */
    @Test
    void aBatchWhoseConnectionBreaksIsNotSentAgain() {
        try (FaultProxy network = new FaultProxy(database.port);
                Crowded instance = new Crowded(database.url(network.port()), Duration.ofSeconds(10))) {
            List<CompletableFuture<Slot>> replies = instance.queue(ordinary());
            network.cutAfter.set("onceguard_record");
            instance.release();

            assertThat(replies).allSatisfy(reply -> assertThatThrownBy(() -> Stages.await(reply))
                    .isInstanceOfSatisfying(StoreException.class, failure -> assertThat(failure.sent())
                            .isTrue()));
        }
    }

    @Test
    void aStepLeavesTheIndexedExpiryAloneUnlessItHasMoved() {
        long day = 86_400_000;
        Slot.Row claimed = row(Kind.RUNNING).withLife(day);
        RecordId id = put(claimed);
        String expiry = "SELECT expires_at FROM onceguard_record";
        long first = database.count(expiry);
        Slot.Row stepped = row(Kind.RUNNING).withLife(store().read(id).life() + 200);

        assertSwaps(id, claimed, stepped);
        assertThat(database.count(expiry)).isEqualTo(first);

        assertSwaps(id, stepped, row(Kind.RUNNING).withLife(day + 5000));
        assertThat(database.count(expiry)).isGreaterThanOrEqualTo(first + 5000);
    }
}
