package dev.onceguard.run;

import static dev.onceguard.run.LedgerApp.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.Test;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Isolation;

class PostgresFaultsTest extends SqlFaults {
    @Override
    String kind() {
        return "postgresql";
    }

    @Override
    boolean hidesNewerRows(Isolation isolation) {
        return isolation == Isolation.REPEATABLE_READ || isolation == Isolation.SERIALIZABLE;
    }

    @Test
    void workThatCatchesAnSqlErrorFailsByItsOwnFaultAndNotTheStores() {
        IdempotencyGuard guard = app.bean(IdempotencyGuard.class);
        Operation operation = Operation.of("row", job.id).withTransactional(true);
        JdbcClient sql = app.bean(JdbcClient.class);
        IntSupplier insert = () -> sql.sql("INSERT INTO effects VALUES (?, 'one', 1)")
                .param(job.id)
                .update();

        assertThatIllegalStateException()
                .isThrownBy(() -> guard.run(operation, Integer.class, attempt -> {
                    int rows = insert.getAsInt();
                    assertThatThrownBy(sql.sql("INSERT INTO effects (attempt) VALUES (1 / 0)")::update)
                            .isInstanceOf(DataAccessException.class);
                    return rows;
                }))
                .withMessageContaining("caught an SQL error")
                .withStackTraceContaining("division by zero");
        assertThat(rows(database, job)).isEmpty();

        assertThat(guard.run(operation, Integer.class, attempt -> insert.getAsInt())
                        .replayed())
                .isFalse();
        assertThat(rows(database, job)).hasSize(1);
    }
}
