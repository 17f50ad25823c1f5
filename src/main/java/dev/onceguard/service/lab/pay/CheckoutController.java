package dev.onceguard.service.lab.pay;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.service.lab.pay.PaymentHistory.How;
import dev.onceguard.service.orders.PaymentProvider;
import dev.onceguard.service.orders.PaymentProvider.Charge;
import io.swagger.v3.oas.annotations.Hidden;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.core.env.Environment;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** A checkout that reserves, charges and records, with the guard and without it. No client retries it. */
@RestController
@RequestMapping("/lab/payments/{id}")
@Hidden
@ConditionalOnBooleanProperty(name = "onceguard.lab.enabled", matchIfMissing = true)
class CheckoutController {
    static final class CardDeclined extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    record Books(long reservations, long orders) {}

    private final Steps steps;
    private final IdempotencyGuard guard;
    private final JdbcClient sql;
    private final PaymentProvider provider;

    CheckoutController(Steps steps, IdempotencyGuard guard, JdbcClient sql, Environment environment) {
        this.steps = steps;
        this.guard = guard;
        this.sql = sql;
        provider = new PaymentProvider(
                () -> environment.resolveRequiredPlaceholders(PayController.STAND_IN), Duration.ofSeconds(10));
    }

    /** Every try has the first one's arguments, so the fault is kept to the first try here. */
    @Idempotent(value = "lab_checkout", finishWithin = "10m", undoFor = CardDeclined.class, retention = "1h")
    @PostMapping("/guarded-checkout")
    @ResponseStatus(HttpStatus.CREATED)
    Charge guarded(@PathVariable UUID id, @RequestHeader(Fault.HEADER) Fault firstFault) {
        PaymentHistory story = new PaymentHistory(sql, id);
        int number = guard.currentAttempt().number();
        Fault fault = number == 1 ? firstFault : Fault.NONE;
        story.tell(
                number,
                "reserve",
                mark -> steps.run(
                        Step.of("reserve", UUID.class)
                                .withOnCrash(OnCrash.RERUN)
                                .withUndo((held, attempt) -> story.tell(number, "reserve", undo -> {
                                    undo.accept(How.UNDONE);
                                    return sql.sql("DELETE FROM lab_reservations WHERE payment = ?")
                                            .param(held.toString())
                                            .update();
                                })),
                        attempt -> {
                            mark.accept(How.RAN);
                            return reserve(id);
                        }));
        Charge charge = story.tell(
                number,
                "charge",
                mark -> steps.run(
                        Step.of("charge", Charge.class)
                                .withRetryFor(List.of(CardDeclined.class))
                                .withOnCrash(OnCrash.RERUN),
                        attempt -> {
                            mark.accept(How.RAN);
                            return charge(attempt.derivedKey(), id, fault);
                        }));
        return PayController.recordStep(
                steps, story, number, () -> PayController.record(sql, charge, fault == Fault.CUSTOMER_LEAVES));
    }

    /** Whatever it has done when it fails stays done. */
    @PostMapping("/unguarded-checkout")
    @ResponseStatus(HttpStatus.CREATED)
    Charge unguarded(@PathVariable UUID id, @RequestHeader(Fault.HEADER) Fault fault) {
        PaymentHistory story = new PaymentHistory(sql, id);
        story.ran(1, "reserve", () -> reserve(id));
        Charge charge = story.ran(1, "charge", () -> charge(id.toString().replace("-", ""), id, fault));
        return story.ran(1, "record", () -> PayController.record(sql, charge, fault == Fault.CUSTOMER_LEAVES));
    }

    private UUID reserve(UUID id) {
        sql.sql(
                        "INSERT INTO lab_reservations SELECT ? WHERE NOT EXISTS (SELECT 1 FROM lab_reservations WHERE payment = ?)")
                .params(id.toString(), id.toString())
                .update();
        return id;
    }

    private Charge charge(String key, UUID id, Fault fault) {
        if (fault == Fault.CARD_DECLINED) {
            throw new CardDeclined();
        }
        return provider.charge(key, id.toString(), PayController.AMOUNT);
    }

    @GetMapping("/books")
    Books books(@PathVariable UUID id) {
        return sql.sql(
                        "SELECT (SELECT COUNT(*) FROM lab_reservations WHERE payment = :id) AS reservations, (SELECT COUNT(*) FROM lab_payments p JOIN stand_in_charges c ON c.charge_id = p.charge_id WHERE c.reference = :id) AS orders")
                .param("id", id.toString())
                .query(Books.class)
                .single();
    }

    @ExceptionHandler(CardDeclined.class)
    ProblemDetail declined() {
        return ProblemDetail.forStatusAndDetail(HttpStatus.PAYMENT_REQUIRED, "The card was declined.");
    }

    @ExceptionHandler(DataIntegrityViolationException.class)
    ProblemDetail writeFailed() {
        return PayController.notRecorded();
    }
}
