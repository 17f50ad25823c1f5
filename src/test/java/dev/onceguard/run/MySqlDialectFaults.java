package dev.onceguard.run;

import static dev.onceguard.run.LedgerApp.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.IdempotencyException;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import dev.onceguard.RefusalCode;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import java.util.List;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.annotation.Isolation;

/** What MySQL and MariaDB have in common. */
abstract class MySqlDialectFaults extends SqlFaults {
    @Override
    boolean hidesNewerRows(Isolation isolation) {
        return false;
    }

    @Test
    void anAnswerTooLargeForAPacketIsDeliveredAndNotKept() {
        // Only connections that are opened from now on have the limit.
        database.sql().sql("SET GLOBAL max_allowed_packet = 1048576").update();
        try (App limited = App.start(LedgerApp.class, database.with("onceguard.limits.response-size=5MB"))) {
            Call call = job.at(limited, "/shape/large");
            assertThat(List.of(call.outcome(), call.outcome())).containsExactly("200", "409 duplicate");
            assertThat(rows(database, job)).hasSize(1);

            for (boolean transactional : List.of(true, false)) {
                // A driver escapes each quote, which doubles the answer's size.
                IntFunction<Boolean> replayed = length -> limited.bean(IdempotencyGuard.class)
                        .run(
                                Operation.of("quotes", List.of(job.id, transactional, length))
                                        .withTransactional(transactional),
                                String.class,
                                attempt -> "'".repeat(length))
                        .replayed();
                assertThat(List.of(replayed.apply(523_700), replayed.apply(523_700), replayed.apply(524_300)))
                        .containsExactly(false, true, false);
                assertThatThrownBy(() -> replayed.apply(524_300))
                        .isInstanceOfSatisfying(IdempotencyException.class, refusal -> assertThat(refusal.code())
                                .isEqualTo(RefusalCode.DUPLICATE));
            }
        } finally {
            database.sql().sql("SET GLOBAL max_allowed_packet = DEFAULT").update();
        }
    }
}
