package dev.onceguard.finishing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.IdempotencyException;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.run.LedgerApp;
import dev.onceguard.testing.Database;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;

@Tag("full")
class JdbcFinishingTest extends OperatorContract {
    @AutoClose
    private final Database database = LedgerApp.database(kind());

    String kind() {
        return "h2";
    }

    @Override
    String[] store() {
        return database.with();
    }

    @Test
    void theUndoOfATransactionalStepCommitsWithItsEntryOrNotAtAll() {
        JdbcClient sql = app.bean(JdbcClient.class);
        Step<String> debit = Step.of("debit", String.class)
                .withTransactional(true)
                .withUndo((made, attempt) ->
                        shop.call("credit", attempt, () -> sql.sql("INSERT INTO effects VALUES (?, 'credit', 0)")
                                .param(shop.job.id)
                                .update()));
        Runnable pay = () -> app.bean(IdempotencyGuard.class)
                .run(
                        Operation.of("ledger", shop.job.id).withUndoFor(List.of(Shop.Declined.class)),
                        String.class,
                        attempt -> {
                            app.bean(Steps.class)
                                    .run(
                                            debit,
                                            own -> ""
                                                    + sql.sql("INSERT INTO effects VALUES (?, 'debit', 0)")
                                                            .param(shop.job.id)
                                                            .update());
                            throw new Shop.Declined();
                        });
        shop.next("credit", "timeout");

        assertThatThrownBy(pay::run).isInstanceOf(IdempotencyException.class);
        assertThat(LedgerApp.rows(database, shop.job)).containsExactly("debit");
        assertThatThrownBy(pay::run).isInstanceOf(IdempotencyException.class);

        assertThat(LedgerApp.rows(database, shop.job)).containsExactly("debit", "credit");
        assertThat(stored("ledger").state()).isEqualTo("undone");
    }
}
