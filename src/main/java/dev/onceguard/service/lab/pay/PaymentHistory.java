package dev.onceguard.service.lab.pay;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;

/** What the server has done for one payment, try by try. It is all that the page says of a try. */
@RequiredArgsConstructor
final class PaymentHistory {
    enum How {
        RAN,
        REPLAYED,
        LOOKED_UP,
        UNDONE,
        WAITING,
        /** These three are what became of an answer. */
        SENT,
        LOST,
        UNHEARD,
        /** These three are what the customer did. */
        LEFT,
        CONFIRMED,
        ABANDONED
    }

    /** @param detail of an answer: its status, and after a space its refusal's code if it has one */
    record Line(String step, How how, boolean failed, String detail) {}

    /** @param by {@code client}, {@code background} or {@code customer}. What the customer does is no try, and has the number 0 */
    record Try(int number, String by, List<Line> lines) {}

    /** The id of the request that this thread serves. A try in the background has none. */
    static final ThreadLocal<@Nullable String> REQUEST = new ThreadLocal<>();

    private final JdbcClient sql;
    private final UUID payment;
    private final String tryId = requireNonNullElse(REQUEST.get(), "background " + UUID.randomUUID());
    private How reached = How.REPLAYED;

    /** The step {@linkplain #did marks} whichever of its parts is called. If none is, the guard has replayed it. */
    <T> T tell(String name, Supplier<T> step) {
        reached = How.REPLAYED;
        boolean failed = true;
        try {
            T result = step.get();
            failed = false;
            return result;
        } finally {
            // The guard stops a try that it needs no more, before the step's own code.
            if (!failed || reached != How.REPLAYED) {
                add(new Line(name, reached, failed, ""));
            }
        }
    }

    void did(How how) {
        reached = how;
    }

    void add(Line line) {
        add(tryId, line);
    }

    void customer(How did) {
        add("customer " + did, new Line("customer", did, false, ""));
    }

    private void add(String id, Line line) {
        sql.sql("INSERT INTO lab_payment_lines (payment, try_id, step, how, failed, detail) VALUES (?, ?, ?, ?, ?, ?)")
                .params(payment.toString(), id, line.step(), line.how().name(), line.failed(), line.detail())
                .update();
    }

    boolean has(String step, How how) {
        return sql.sql("SELECT COUNT(*) FROM lab_payment_lines WHERE payment = ? AND step = ? AND how = ?")
                        .params(payment.toString(), step, how.name())
                        .query(Long.class)
                        .single()
                > 0;
    }

    /** It leaves out the background's tries that only found the payment still waiting. */
    List<Try> tries() {
        Map<String, List<Line>> byTry = new LinkedHashMap<>();
        sql.sql("SELECT try_id, step, how, failed, detail FROM lab_payment_lines WHERE payment = ? ORDER BY id")
                .param(payment.toString())
                .query(row -> {
                    byTry.computeIfAbsent(row.getString(1), id -> new ArrayList<>())
                            .add(new Line(
                                    row.getString(2),
                                    How.valueOf(row.getString(3)),
                                    row.getBoolean(4),
                                    row.getString(5)));
                });
        List<Try> tries = new ArrayList<>();
        int number = 0;
        for (Map.Entry<String, List<Line>> each : byTry.entrySet()) {
            String by = each.getKey().split(" ", 2)[0];
            if (!by.equals("background")
                    || each.getValue().stream()
                            .anyMatch(line -> line.how() != How.REPLAYED && line.how() != How.WAITING)) {
                tries.add(new Try(by.equals("customer") ? 0 : ++number, by, each.getValue()));
            }
        }
        return tries;
    }
}
