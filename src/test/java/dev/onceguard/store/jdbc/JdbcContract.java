package dev.onceguard.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.onceguard.record.Claim;
import dev.onceguard.store.BlockingStore;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordsContract;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Slot.Kind;
import dev.onceguard.store.Store;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.Together;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The store contract on one database, through a pool that has auto-commit off. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class JdbcContract extends RecordsContract {
    final Database database;
    final HikariDataSource pool = new HikariDataSource();
    private final BlockingStore store;

    JdbcContract(Database database) {
        this.database = database;
        pool.setJdbcUrl(database.url());
        pool.setAutoCommit(false);
        assertThatThrownBy(() -> open(false, RETENTION))
                .hasMessageMatching("(?s).*missing.*dev/onceguard/store/jdbc/schema-\\w+.sql.*");
        open(true, RETENTION).close();
        store = open(true, RETENTION);
    }

    private BlockingStore open(boolean create, Duration purgeEvery) {
        return new BlockingStore(new JdbcStore(pool, "idempotent:", Duration.ofSeconds(10), create, purgeEvery));
    }

    @BeforeEach
    void empty() {
        update("DELETE FROM onceguard_record");
    }

    @AfterAll
    void stop() {
        store.close();
        pool.close();
        database.close();
    }

    void update(String sql) {
        new TransactionTemplate(new JdbcTransactionManager(pool))
                .executeWithoutResult(status -> JdbcClient.create(pool).sql(sql).update());
    }

    @Override
    protected BlockingStore store() {
        return store;
    }

    @Override
    protected void advance(Duration time) {
        update(
                "UPDATE onceguard_record SET lease_end = lease_end - %d, expires_at = expires_at - %<d, started_at = started_at - %<d"
                        .formatted(time.toMillis()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"format = 4", "state = '?'", "request = 'cut'", "owner = 'cut'", "answer = NULL"})
    void aDamagedOrNewerRecordIsNeverTreatedAsAbsent(String damage) {
        Claim claim = running(key());
        advance(PAST_LEASE);
        update("UPDATE onceguard_record SET " + damage);
        assertChangesNothing(claim);
        assertThat(attempts().claim(attempt(claim.submission(), Claim.Mode.RERUN)))
                .isEqualTo(UNREADABLE);
        assertThat(store.open()).hasSize(damage.startsWith("state") ? 0 : 1);
    }

    @Test
    void aRowOfAnotherFormatCanBeReplacedAsItWasRead() {
        RecordId id = put(row(Kind.LISTED));
        update("UPDATE onceguard_record SET format = 1");
        Slot earlier = store.read(id);
        update("UPDATE onceguard_record SET attempt = 2");
        Slot next = row(Kind.FINAL);

        Slot found = store.swap(id, earlier, next);

        assertThat(found).isInstanceOf(Slot.Other.class);
        assertSwaps(id, found, next);
        assertIs(store.read(id), next);
    }

    @Test
    void rowsBecomeDueInTheOrderOfTheirTimesWhateverTheirVersions() {
        List<RecordId> due = LongStream.of(0x1111_1111_1111_1111L, -1, 0x1aL << 56, 0, 0x9999_9999_9999_9999L)
                .mapToObj(version -> {
                    RecordId id = put(
                            row(Kind.LISTED).withVersion(version).withLease(0).withPause(0));
                    await().pollDelay(Duration.ofMillis(5)).until(() -> store.due(0, 10).stream()
                            .anyMatch(found -> found.id().equals(id)));
                    return id;
                })
                .toList();

        assertThat(store.due(0, 10)).extracting(Store.Due::id).isEqualTo(due);
    }

    @Test
    void anotherPrefixsRowsAreNeitherListedNorDue() {
        try (BlockingStore other =
                new BlockingStore(new JdbcStore(pool, "idempotent:eu:", Duration.ofSeconds(10), false, RETENTION))) {
            for (RecordId id : List.of(id(true), id(false))) {
                other.swap(id, Slot.EMPTY, row(Kind.LISTED).withLease(0).withPause(0));
            }

            assertThat(List.of(other.open().size(), other.due(0, 10).size())).containsOnly(2);
            assertThat(store.open()).isEmpty();
            assertThat(store.due(0, 10)).isEmpty();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"FINAL", "LISTED"})
    void aWriteThatLosesToAnotherOnASerializablePoolIsMadeAgain(Kind kind) throws SQLException {
        Slot running = row(Kind.RUNNING);
        Slot next = row(kind);
        RecordId id = put(running);
        try (HikariDataSource strict = new HikariDataSource()) {
            strict.setJdbcUrl(database.url());
            strict.setTransactionIsolation("TRANSACTION_SERIALIZABLE");
            try (BlockingStore waiting = new BlockingStore(
                            new JdbcStore(strict, "idempotent:", Duration.ofSeconds(10), false, RETENTION));
                    Connection other = pool.getConnection()) {
                Connections.on(other).update("UPDATE onceguard_record SET started_at = started_at + 1");
                CompletableFuture<Slot> written = Together.background(() -> waiting.swap(id, running, next));
                await().until(database::hasLockWait);
                other.commit();

                assertThat(written.join()).isSameAs(next);
            }
        }
    }

    @Test
    void thePurgeTakesExpiredRowsInBatchesAndSparesARenewedRun() {
        IntStream.range(0, 600).forEach(i -> running(key()));
        Claim renewed = running(key());
        advance(RETENTION);
        attempts().renew(renewed);
        advance(PAST_LEASE);

        BlockingStore purging = open(false, Duration.ofMillis(50));
        await().until(() -> database.count("SELECT COUNT(*) FROM onceguard_record"), rows -> rows == 2);
        purging.close();

        assertThat(attempts().renew(renewed)).isTrue();
    }
}
