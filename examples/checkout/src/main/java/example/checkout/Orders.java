package example.checkout;

import java.util.UUID;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;
import org.springframework.web.server.ResponseStatusException;

@Repository
class Orders {
    record Order(String id, String item, String chargeId) {}

    private final JdbcClient sql;

    Orders(JdbcClient sql) {
        this.sql = sql;
    }

    Order save(Stock.Hold hold, Charge charge) {
        Order order = new Order(UUID.randomUUID().toString(), hold.item(), charge.id());
        sql.sql("INSERT INTO orders VALUES (?, ?, ?, ?, FALSE)")
                .params(order.id(), order.item(), charge.id(), charge.amount())
                .update();
        return order;
    }

    Charge chargeOf(String id) {
        return sql.sql("SELECT charge_id AS id, amount FROM orders WHERE id = ?")
                .param(id)
                .query(Charge.class)
                .optional()
                .orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND));
    }

    void markRefunded(String id) {
        sql.sql("UPDATE orders SET refunded = TRUE WHERE id = ?").param(id).update();
    }

    long countFor(String item) {
        return sql.sql("SELECT COUNT(*) FROM orders WHERE item = ?")
                .param(item)
                .query(Long.class)
                .single();
    }
}
