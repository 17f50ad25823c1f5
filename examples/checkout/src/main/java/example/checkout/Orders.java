package example.checkout;

import static java.util.Objects.requireNonNull;

import example.checkout.Payments.Payment;
import jakarta.persistence.EntityManager;
import jakarta.persistence.LockModeType;
import java.util.UUID;
import org.springframework.http.HttpStatus;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.stereotype.Repository;
import org.springframework.web.bind.annotation.ResponseStatus;

/** Whatever writes is called in a transactional step. */
@Repository
class Orders {
    record Receipt(String number, String item, long amount) {}

    /** The order has no such amount left, or another agent was quicker. */
    @ResponseStatus(HttpStatus.CONFLICT)
    static class RefundRefused extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    private final EntityManager entities;

    Orders(EntityManager entities) {
        this.entities = entities;
    }

    String nextNumber() {
        return UUID.randomUUID().toString();
    }

    /** Everything costs the same, and is cheaper once it has been ordered. */
    long priceOf(String item) {
        return countOf(item) == 0 ? 1290 : 990;
    }

    long countOf(String item) {
        return entities.createQuery("select count(o) from ShopOrder o where o.item = :item", Long.class)
                .setParameter("item", item)
                .getSingleResult();
    }

    @PreAuthorize("hasRole('CUSTOMER')")
    Receipt save(String number, String item, long amount, Payment payment) {
        ShopOrder order = new ShopOrder();
        order.number = number;
        order.customer = requireNonNull(SecurityContextHolder.getContext().getAuthentication())
                .getName();
        order.item = item;
        order.amount = amount;
        order.payment = payment.id();
        entities.persist(order);
        return new Receipt(number, item, amount);
    }

    /** Books a refund, if the order is as the agent saw it. */
    Payment bookRefund(String number, long amount, long refundedSoFar) {
        ShopOrder order = entities.find(ShopOrder.class, number, LockModeType.PESSIMISTIC_WRITE);
        if (order == null || order.refunded != refundedSoFar || amount < 1 || amount > order.amount - order.refunded) {
            throw new RefundRefused();
        }
        order.refunded += amount;
        return new Payment(order.payment);
    }

    void unbookRefund(String number, long amount) {
        entities.createQuery("update ShopOrder o set o.refunded = o.refunded - :amount where o.number = :number")
                .setParameter("amount", amount)
                .setParameter("number", number)
                .executeUpdate();
    }
}
