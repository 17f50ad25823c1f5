package example.checkout;
import static java.util.Objects.requireNonNull;
import static java.nio.charset.StandardCharsets.UTF_8;
import static dev.onceguard.OnCrash.RERUN;
import example.checkout.Payments.Payment;
import example.checkout.Orders.RefundRefused;
import org.springframework.security.access.prepost.PreAuthorize;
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
        steps.runWithoutResult(Step.of("refund").withOnCrash(RERUN), attempt -> stripe.refund(payment, refund.amount(), attempt.derivedKey()));
    }
}
