package dev.onceguard.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Answer;
import dev.onceguard.store.BlockingStore;
import dev.onceguard.store.Digest;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreContract;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.Together;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The store contract on one database, through a pool that has auto-commit off. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class JdbcContract extends StoreContract {
    private final Database database;
    private final HikariDataSource pool = new HikariDataSource();
    private final BlockingStore store;

    JdbcContract(String kind) {
        database = new Database(kind);
        pool.setJdbcUrl(database.url());
        pool.setAutoCommit(false);
        assertThatThrownBy(() -> open(false, RETENTION))
                .hasMessageMatching(".*missing.*dev/onceguard/store/jdbc/schema-\\w+.sql.*");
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

    private void update(String sql) {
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
                "UPDATE onceguard_record SET lease_end = lease_end - %d, expires_at = expires_at - %<d, started_at = started_at - (format - 1) * %<d"
                        .formatted(time.toMillis()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"format = 3", "state = '?'", "request = 'cut'"})
    void aDamagedOrNewerRecordIsNeverTreatedAsAbsent(String damage) {
        Claim claim = running(key());
        advance(PAST_LEASE);
        update("UPDATE onceguard_record SET " + damage);
        assertThat(store.claim(attempt(claim.submission(), Claim.Mode.RERUN))).isEqualTo(ClaimResult.UNREADABLE);
    }

    @ParameterizedTest(name = "text {index}")
    @ValueSource(strings = {"a\0b", "\0", "a\uD83Db", "\uDE00\uD83D", "a b?\\0", "订单😀"})
    void aRunInDoubtKeepsItsExactKeyAndCaller(String text) {
        Submission token = token(Store.ANYONE, TOKEN_TTL);
        for (Submission submission : List.of(
                Submission.ofKey("charge", text, "", Digest.NONE),
                Submission.ofKey("charge", "plain", text, Digest.NONE),
                Submission.ofKey("charge", text, text, Digest.NONE).step("pay"),
                Submission.ofToken(token.type(), token.key(), text, Digest.NONE))) {
            Claim claim = running(submission);
            assertThat(store.find(claim.id()).run().submission()).isEqualTo(submission);
            assertThat(List.of(store.doubt(claim), store.doubt(claim))).containsOnly(true);
            assertThat(store.list("", 10).records())
                    .extracting(record -> record.run().submission())
                    .containsExactly(submission);

            assertThat(store.resolve(claim.id(), claim.owner(), false)).isTrue();
            assertThat(retry(submission)).isEqualTo(new ClaimResult.Done(Answer.NONE));
        }
    }

    @Test
    void theTextColumnsHoldWhatTheLastReleaseExpects() {
        running(Submission.ofKey("plain", "a b?\\0订单😀", "ann", Digest.NONE));
        running(Submission.ofKey("odd", "a\0b", "ann", Digest.NONE));
        String rows = "SELECT COUNT(*) FROM onceguard_record WHERE business_key = ? AND caller = 'ann' AND answer IS ";

        assertThat(database.count(rows + "NULL", "a b?\\0订单😀")).isOne();
        assertThat(database.count(rows + "NOT NULL", "a b")).isOne();
    }

    @Test
    void aDamagedExactKeyLeavesTheTextColumnsToRead() {
        Claim claim = running(Submission.ofKey("odd", "a\0b", "ann", Digest.NONE));
        database.sql()
                .sql("UPDATE onceguard_record SET answer = ?")
                .param(new byte[] {'K', 0, 0, 0, 9, 0})
                .update();
        assertThat(store.find(claim.id()).run().submission().key()).isEqualTo("a b");
    }

    @ParameterizedTest
    @ValueSource(strings = {"complete", "doubt"})
    void aWriteThatLosesToAnotherOnASerializablePoolIsMadeAgain(String step) throws SQLException {
        Claim claim = running(key());
        try (HikariDataSource strict = new HikariDataSource()) {
            strict.setJdbcUrl(database.url());
            strict.setTransactionIsolation("TRANSACTION_SERIALIZABLE");
            try (BlockingStore waiting = new BlockingStore(
                            new JdbcStore(strict, "idempotent:", Duration.ofSeconds(10), false, RETENTION));
                    Connection other = pool.getConnection()) {
                Connections.on(other).update("UPDATE onceguard_record SET started_at = started_at + 1");
                CompletableFuture<Boolean> written = Together.background(
                        () -> step.equals("complete") ? waiting.complete(claim, ANSWER) : waiting.doubt(claim));
                await().until(database::hasLockWait);
                other.commit();

                assertThat(written.join()).isTrue();
            }
        }
    }

    @Test
    void aClaimThatRacesItsOwnReleaseLeavesNothing() {
        for (int round = 0; round < 50; round++) {
            Claim claim = attempt(round % 2 == 0 ? key() : token(Store.ANYONE, TOKEN_TTL), Claim.Mode.HOLD);
            Together.run(2, i -> {
                if (i == 0) {
                    return store.claim(claim);
                }
                store.release(claim.id(), claim.owner());
                return null;
            });
            assertThat(retry(claim.submission())).isEqualTo(FIRST);
        }
    }

    @Test
    void thePurgeTakesExpiredRowsInBatchesAndSparesARenewedRun() {
        IntStream.range(0, 600).forEach(i -> running(key()));
        Claim renewed = running(key());
        advance(RETENTION);
        store.renew(renewed);
        advance(PAST_LEASE);

        BlockingStore purging = open(false, Duration.ofMillis(50));
        await().until(() -> database.count("SELECT COUNT(*) FROM onceguard_record"), rows -> rows == 2);
        purging.close();

        assertThat(store.renew(renewed)).isTrue();
    }
}
