package dev.onceguard.service.lab.pay;

import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.springframework.jdbc.core.simple.JdbcClient;

/** What became of each step in each try of one payment. The page reads it while the tries go on. */
@RequiredArgsConstructor
final class PaymentHistory {
    enum How {
        RAN,
        REPLAYED,
        LOOKED_UP,
        UNDONE
    }

    record Line(int tryNumber, String step, How how, boolean failed) {}

    private final JdbcClient sql;
    private final UUID payment;

    /** The step marks whichever of its parts is called. If none is, the guard has replayed it. */
    <T> T tell(int tryNumber, String name, Function<Consumer<How>, T> step) {
        AtomicReference<How> how = new AtomicReference<>(How.REPLAYED);
        boolean failed = true;
        try {
            T result = step.apply(how::set);
            failed = false;
            return result;
        } finally {
            sql.sql("INSERT INTO lab_payment_steps (payment, try_number, step, how, failed) VALUES (?, ?, ?, ?, ?)")
                    .params(payment.toString(), tryNumber, name, String.valueOf(how.get()), failed)
                    .update();
        }
    }

    <T> T ran(int tryNumber, String name, Supplier<T> step) {
        return tell(tryNumber, name, mark -> {
            mark.accept(How.RAN);
            return step.get();
        });
    }

    List<Line> lines() {
        return sql.sql("SELECT try_number, step, how, failed FROM lab_payment_steps WHERE payment = ? ORDER BY id")
                .param(payment.toString())
                .query(Line.class)
                .list();
    }
}
