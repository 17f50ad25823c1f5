package example.checkout;

import com.stripe.exception.StripeException;
import dev.onceguard.IdempotencyException;
import jakarta.persistence.EntityManager;
import java.time.YearMonth;
import java.time.ZoneOffset;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Every instance may run this at once. */
@Component
class NightlyBilling {
    private static final Logger log = LoggerFactory.getLogger(NightlyBilling.class);

    private final Billing billing;
    private final EntityManager entities;

    NightlyBilling(Billing billing, EntityManager entities) {
        this.billing = billing;
        this.entities = entities;
    }

    @Scheduled(cron = "0 0 2 * * *")
    void billThoseDue() {
        String month = YearMonth.now(ZoneOffset.UTC).toString();
        for (Subscription due : entities.createQuery("from Subscription where billed < :month", Subscription.class)
                .setParameter("month", month)
                .getResultList()) {
            try {
                billing.bill(due.id, month, due.card);
            } catch (IdempotencyException takenCareOf) {
                // Another instance has it, or the background goes on with it. What has not started is due again
                // tomorrow.
            } catch (StripeException | RuntimeException e) {
                log.warn("A subscription was not billed tonight", e);
            }
        }
    }
}
