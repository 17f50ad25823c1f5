package example.checkout;

import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import example.checkout.Orders.Order;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class CheckoutController {
    record Receipt(Order order, Charge charge) {}

    private final Steps steps;
    private final Provider provider;
    private final Orders orders;
    private final Broker broker;

    CheckoutController(Steps steps, Provider provider, Orders orders, Broker broker) {
        this.steps = steps;
        this.provider = provider;
        this.orders = orders;
        this.broker = broker;
    }

    @Idempotent(value = "checkout", onCrash = OnCrash.RERUN)
    @PostMapping("/checkout")
    Receipt checkout(@RequestBody Cart cart) {
        Charge charge = steps.run(
                Step.of("charge", Charge.class)
                        .withRetryFor(List.of(CardDeclined.class))
                        .withLookup(attempt -> provider.find(attempt.derivedKey()), Duration.ofSeconds(30)),
                attempt -> provider.charge(cart, attempt.derivedKey()));
        Order order =
                steps.run(Step.of("save", Order.class).withTransactional(true), attempt -> orders.save(cart, charge));
        steps.runWithoutResult(
                Step.of("publish").withOnCrash(OnCrash.RERUN), attempt -> broker.publish(order, attempt.derivedKey()));
        return new Receipt(order, charge);
    }

    @Idempotent(value = "charge_by_key", onCrash = OnCrash.RERUN, replayFor = "402")
    @PostMapping("/charges/by-key")
    Charge chargeByKey(@RequestBody Cart cart) {
        return steps.run(
                Step.of("charge", Charge.class)
                        .withRetryFor(List.of(CardDeclined.class))
                        .withOnCrash(OnCrash.RERUN),
                attempt -> provider.chargeOnce(cart, attempt.derivedKey()));
    }

    @Idempotent(value = "charge_blindly", onCrash = OnCrash.RERUN)
    @PostMapping("/charges/blindly")
    Charge chargeBlindly(@RequestBody Cart cart) {
        return steps.run(
                Step.of("charge", Charge.class).withRetryFor(List.of(CardDeclined.class)),
                attempt -> provider.charge(cart));
    }

    @Idempotent(
            value = "charge_like_stripe",
            replayFor = {"4xx", "5xx"})
    @PostMapping("/charges/like-stripe")
    Charge chargeLikeStripe(@RequestBody Cart cart) {
        return provider.charge(cart);
    }

    @ExceptionHandler(CardDeclined.class)
    ProblemDetail declined() {
        return ProblemDetail.forStatusAndDetail(HttpStatus.PAYMENT_REQUIRED, "The card was declined.");
    }

    @ExceptionHandler(UncheckedIOException.class)
    ProblemDetail providerSilent() {
        return ProblemDetail.forStatusAndDetail(HttpStatus.GATEWAY_TIMEOUT, "Retry with the same key.");
    }
}
