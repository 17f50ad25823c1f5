package dev.onceguard.service.lab.pay;

import dev.onceguard.service.lab.pay.PaymentHistory.How;
import dev.onceguard.service.orders.PaymentProvider;
import dev.onceguard.service.orders.PaymentProvider.Charge;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** The effects of a checkout, with the faults that a visitor can choose. It knows nothing of the guard. */
@Component
@ConditionalOnBooleanProperty(name = "onceguard.lab.enabled", matchIfMissing = true)
class LabShop {
    static final class CardDeclined extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    static final class NeedsConfirmation extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    static final class NotSaved extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    record Books(long charges, long reservations, long orders) {}

    private static final long AMOUNT = 1290;

    /** Always the stand-in, wherever payments.provider-url points. */
    private static final String STAND_IN = "http://127.0.0.1:${local.server.port}/stand-in-provider";

    private final JdbcClient sql;
    private final PaymentProvider provider;
    private final PaymentProvider slowProvider;

    LabShop(JdbcClient sql, Environment environment) {
        this.sql = sql;
        provider = new PaymentProvider(() -> environment.resolveRequiredPlaceholders(STAND_IN), Duration.ofSeconds(10));
        slowProvider = new PaymentProvider(
                () -> environment.resolveRequiredPlaceholders(STAND_IN + "?delayMillis=3000"), Duration.ofMillis(1500));
    }

    PaymentHistory history(UUID id) {
        return new PaymentHistory(sql, id);
    }

    Purchase purchase(UUID id, Fault fault) {
        return new Purchase(id, fault, history(id));
    }

    Books books(UUID id) {
        return sql.sql("""
                        SELECT (SELECT COUNT(*) FROM stand_in_charges WHERE reference = :id) AS charges,
                          (SELECT COUNT(*) FROM lab_reservations WHERE payment = :id) AS reservations,
                          (SELECT COUNT(*) FROM orders o JOIN stand_in_charges c ON c.charge_id = o.id WHERE c.reference = :id) AS orders""").param("id", id.toString()).query(Books.class).single();
    }

    /** One try at one payment. Each effect tells the history that it was reached. */
    @RequiredArgsConstructor
    final class Purchase {
        private final UUID id;
        private final Fault fault;
        final PaymentHistory history;

        UUID reserve() {
            history.did(How.RAN);
            sql.sql(
                            "INSERT INTO lab_reservations SELECT :id WHERE NOT EXISTS (SELECT 1 FROM lab_reservations WHERE payment = :id)")
                    .param("id", id.toString())
                    .update();
            return id;
        }

        void release(UUID held) {
            undo("reserve", "DELETE FROM lab_reservations WHERE payment = ?", held.toString());
        }

        Charge charge(String key) {
            history.did(How.RAN);
            if (fault == Fault.CARD_DECLINED) {
                throw new CardDeclined();
            }
            boolean slow = fault == Fault.PROVIDER_TIMES_OUT && !history.has("charge", How.RAN);
            return (slow ? slowProvider : provider).charge(key, id.toString(), AMOUNT);
        }

        Optional<Charge> find(String key) {
            history.did(How.LOOKED_UP);
            return provider.find(key);
        }

        void cancelOrRefund(Charge charge) {
            undo("charge", "DELETE FROM stand_in_charges WHERE charge_id = ?", charge.chargeId());
        }

        private void undo(String step, String statement, String value) {
            sql.sql(statement).param(value).update();
            history.add(new PaymentHistory.Line(step, How.UNDONE, false, ""));
        }

        Charge requirePaid(Charge charge) {
            if (fault == Fault.NEEDS_CONFIRMATION && !history.has("customer", How.CONFIRMED)) {
                history.add(new PaymentHistory.Line("confirmation", How.WAITING, false, ""));
                throw new NeedsConfirmation();
            }
            return charge;
        }

        /** An order has its charge's id. So there is one for each charge, even if Redis has lost the record. */
        Charge save(Charge charge) {
            history.did(How.RAN);
            if ((fault == Fault.WRITE_FAILS || fault == Fault.CUSTOMER_LEAVES) && !history.has("record", How.RAN)) {
                stallUntilCustomerLeaves();
                throw new NotSaved();
            }
            sql.sql(
                            "INSERT INTO orders (id, item, quantity) SELECT :id, 'green tea', 1 WHERE NOT EXISTS (SELECT 1 FROM orders WHERE id = :id)")
                    .param("id", charge.chargeId())
                    .update();
            return charge;
        }

        @SneakyThrows(InterruptedException.class)
        private void stallUntilCustomerLeaves() {
            for (int i = 0; i < 100 && fault == Fault.CUSTOMER_LEAVES && !history.has("customer", How.LEFT); i++) {
                Thread.sleep(50);
            }
        }
    }
}
