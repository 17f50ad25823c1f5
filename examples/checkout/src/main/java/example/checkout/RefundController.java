package example.checkout;

import static dev.onceguard.OnCrash.RERUN;

import com.stripe.exception.StripeException;
import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import example.checkout.Orders.RefundRefused;
import example.checkout.Payments.Payment;
import java.util.List;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class RefundController {
    record Refund(long amount, long refundedSoFar) {}

    private final Steps steps;
    private final Payments stripe;
    private final Orders orders;

    RefundController(Steps steps, Payments stripe, Orders orders) {
        this.steps = steps;
        this.stripe = stripe;
        this.orders = orders;
    }

    @Idempotent(value = "refund", finishWithin = "12h")
    @PreAuthorize("hasRole('AGENT')")
    @PostMapping("/orders/{number}/refunds")
    void refund(@PathVariable String number, @RequestBody Refund refund) throws StripeException {
        Payment payment = steps.run(
                Step.of("book", Payment.class)
                        .withTransactional(true)
                        .withDeclineFor(List.of(RefundRefused.class))
                        .withUndo((booked, attempt) -> orders.unbookRefund(number, refund.amount())),
                attempt -> orders.bookRefund(number, refund.amount(), refund.refundedSoFar()));
        steps.runWithoutResult(
                Step.of("refund").withOnCrash(RERUN),
                attempt -> stripe.refund(payment, refund.amount(), attempt.derivedKey()));
    }
}
