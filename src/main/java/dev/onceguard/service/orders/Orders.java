package dev.onceguard.service.orders;

import java.util.List;
import java.util.UUID;
import lombok.RequiredArgsConstructor;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;
import org.springframework.web.server.ResponseStatusException;

/** The tables of orders and payments. */
@Repository
@RequiredArgsConstructor
public class Orders {
    public record Payment(String chargeId, long amount) {}

    public record Order(String id, String item, int quantity, List<Payment> payments) {}

    private final JdbcClient sql;

    public long count() {
        return sql.sql("SELECT COUNT(*) FROM orders").query(Long.class).single();
    }

    public Order create(String item, int quantity) {
        Order order = new Order(UUID.randomUUID().toString(), item, quantity, List.of());
        sql.sql("INSERT INTO orders (id, item, quantity) VALUES (?, ?, ?)")
                .params(order.id(), item, quantity)
                .update();
        return order;
    }

    Order find(UUID id) {
        List<Payment> payments = sql.sql("SELECT charge_id, amount FROM payments WHERE order_id = ? ORDER BY charge_id")
                .param(id.toString())
                .query(Payment.class)
                .list();
        return sql.sql("SELECT item, quantity FROM orders WHERE id = ?")
                .param(id.toString())
                .query((row, number) ->
                        new Order(id.toString(), row.getString("item"), row.getInt("quantity"), payments))
                .optional()
                .orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND, "There is no such order."));
    }

    /** Safe to repeat, since a rerun gets the same charge from the provider. */
    Payment addPayment(PaymentProvider.Charge charge) {
        try {
            sql.sql("INSERT INTO payments (charge_id, order_id, amount) VALUES (?, ?, ?)")
                    .params(charge.chargeId(), charge.reference(), charge.amount())
                    .update();
        } catch (DuplicateKeyException recordedBefore) {
            // The row that is there describes this same charge.
        }
        return new Payment(charge.chargeId(), charge.amount());
    }
}
