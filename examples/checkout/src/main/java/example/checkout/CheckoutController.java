package example.checkout;

import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import example.checkout.Orders.Order;
import example.checkout.Stock.Hold;
import java.time.Duration;
import java.util.List;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class CheckoutController {
    record Receipt(Order order, Charge charge) {}

    private final Steps steps;
    private final Stock stock;
    private final Provider provider;
    private final Orders orders;
    private final Shipping shipping;

    CheckoutController(Steps steps, Stock stock, Provider provider, Orders orders, Shipping shipping) {
        this.steps = steps;
        this.stock = stock;
        this.provider = provider;
        this.orders = orders;
        this.shipping = shipping;
    }

    @Idempotent(value = "checkout", finishWithin = "1h", undoFor = CardDeclined.class)
    @PostMapping("/checkout")
    Receipt checkout(@RequestBody Cart cart) {
        Hold hold = steps.run(
                Step.of("reserve", Hold.class)
                        .withOnCrash(OnCrash.RERUN)
                        .withUndo((held, attempt) -> stock.release(held)),
                attempt -> stock.reserve(cart, attempt.derivedKey()));
        Charge charge = steps.run(
                Step.of("charge", Charge.class)
                        .withRetryFor(List.of(CardDeclined.class))
                        .withLookup(attempt -> provider.find(attempt.derivedKey()), Duration.ofSeconds(30))
                        .withUndo((made, attempt) -> provider.refund(made, attempt.derivedKey())),
                attempt -> provider.charge(cart, attempt.derivedKey()));
        Order order =
                steps.run(Step.of("save", Order.class).withTransactional(true), attempt -> orders.save(hold, charge));
        steps.runWithoutResult(
                Step.of("ship").withOnCrash(OnCrash.RERUN), attempt -> shipping.book(order, attempt.derivedKey()));
        return new Receipt(order, charge);
    }

    @Idempotent(value = "refund", key = "#id", finishWithin = "24h")
    @PostMapping("/orders/{id}/refund")
    void refund(@PathVariable String id) {
        Charge charge = orders.chargeOf(id);
        steps.runWithoutResult(
                Step.of("refund").withOnCrash(OnCrash.RERUN), attempt -> provider.refund(charge, attempt.derivedKey()));
        steps.runWithoutResult(Step.of("mark").withTransactional(true), attempt -> orders.markRefunded(id));
    }
}
