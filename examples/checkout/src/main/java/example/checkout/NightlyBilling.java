package example.checkout;
import static java.util.Objects.requireNonNull;
import static java.nio.charset.StandardCharsets.UTF_8;
import static dev.onceguard.OnCrash.RERUN;
import dev.onceguard.IdempotencyException;
import jakarta.persistence.EntityManager;
import java.time.YearMonth;
import java.time.ZoneOffset;
import org.springframework.scheduling.annotation.Scheduled;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.Operations;
import dev.onceguard.OperationEnded;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.security.Principal;
import com.stripe.exception.StripeException;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.stereotype.Component;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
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
        for (Subscription due : entities.createQuery("from Subscription where billed < :month", Subscription.class).setParameter("month", month).getResultList()) {
            try {
                billing.bill(due.id, month, due.card);
            } catch (IdempotencyException takenCareOf) {
                // Another instance has it, or the background goes on with it. What has not started is due again tomorrow.
            } catch (StripeException | RuntimeException e) {
                log.warn("A subscription was not billed tonight", e);
            }
        }
    }
}
