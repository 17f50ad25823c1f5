package dev.onceguard.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Slot.Kind;
import dev.onceguard.testing.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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
