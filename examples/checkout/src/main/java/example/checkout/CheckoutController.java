package example.checkout;

import static dev.onceguard.OnCrash.RERUN;

import com.stripe.exception.StripeException;
import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import example.checkout.Orders.Receipt;
import example.checkout.Payments.CardDeclined;
import example.checkout.Payments.NeedsConfirmation;
import example.checkout.Payments.Payment;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
class CheckoutController {
    record Cart(String item, String card) {}

    record Confirmation(@Nullable String confirmAt) {}

    private final Steps steps;
    private final Payments stripe;
    private final Orders orders;

    CheckoutController(Steps steps, Payments stripe, Orders orders) {
        this.steps = steps;
        this.stripe = stripe;
        this.orders = orders;
    }

    @Idempotent(value = "checkout", finishWithin = "2h", pendingFor = NeedsConfirmation.class)
    @PreAuthorize("hasRole('CUSTOMER')")
    @PostMapping("/checkout")
    Receipt checkout(@RequestBody Cart cart, @RequestHeader("Idempotency-Key") String key, Principal customer)
            throws StripeException {
        String number = steps.remember("number", String.class, orders::nextNumber);
        long price = steps.remember("price", Long.class, () -> orders.priceOf(cart.item()));
        Map<String, String> metadata = Map.of("caller", customer.getName(), "key", key);
        Payment payment = steps.run(
                Step.of("charge", Payment.class)
                        .withOnCrash(RERUN)
                        .withLookup(attempt -> stripe.find(attempt.derivedKey()), Payments.SEARCH_LAG)
                        .withDeclineFor(List.of(CardDeclined.class))
                        .withUndo((made, attempt) -> stripe.cancelOrRefund(made, attempt.derivedKey())),
                attempt -> stripe.charge(price, cart.card(), metadata, attempt.derivedKey()));
        steps.remember("paid", Payment.class, () -> stripe.requirePaid(payment));
        return steps.run(
                Step.of("save", Receipt.class).withTransactional(true),
                attempt -> orders.save(number, cart.item(), price, payment));
    }

    @ExceptionHandler
    ProblemDetail declined(CardDeclined declined) {
        return ProblemDetail.forStatusAndDetail(HttpStatus.PAYMENT_REQUIRED, "The card was declined.");
    }

    @ExceptionHandler
    @ResponseStatus(HttpStatus.ACCEPTED)
    Confirmation pending(NeedsConfirmation pending) {
        return new Confirmation(pending.url);
    }
}
