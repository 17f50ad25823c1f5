package dev.onceguard.engine;

import dev.onceguard.FailureClassifier;
import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.OperationEnded;
import dev.onceguard.Steps;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.event.EventListener;
import org.springframework.http.ResponseEntity;
import org.springframework.util.Assert;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** An order's work, behind each kind of operation. A path is its business type. */
@EnableAutoConfiguration
@Import(EngineApp.Desk.class)
@RestController
@RequiredArgsConstructor
public class EngineApp {
    public record Cart(String order, String note) {}

    public record Receipt(String text) {}

    @RequiredArgsConstructor
    public static class Desk {
        private final Steps steps;

        @Idempotent(value = "desk", key = "#key", finishWithin = "1h", pendingFor = Order.Unconfirmed.class)
        public String pay(String key, String order) {
            return Order.perform(order, steps);
        }
    }

    private static final String BRIEF = "${test.brief}";

    /** A classifier calls a receipt with this text a failure. */
    static final String FAILURE = "code=500";

    private final Steps steps;

    @Idempotent("plain")
    @PostMapping("/plain")
    public Receipt plain(@RequestBody Cart cart) {
        return work(cart);
    }

    @Idempotent(value = "plain-brief", retention = BRIEF)
    @PostMapping("/plain-brief")
    public Receipt plainBrief(@RequestBody Cart cart) {
        return work(cart);
    }

    @Idempotent(value = "rerun", onCrash = OnCrash.RERUN)
    @PostMapping("/rerun")
    public Receipt rerun(@RequestBody Cart cart) {
        return work(cart);
    }

    @Idempotent(value = "token", token = true)
    @PostMapping("/token")
    public Receipt token(@RequestBody Cart cart) {
        return work(cart);
    }

    @Idempotent(value = "token-brief", token = true, retention = BRIEF)
    @PostMapping("/token-brief")
    public Receipt tokenBrief(@RequestBody Cart cart) {
        return work(cart);
    }

    @Idempotent(value = "steps", onCrash = OnCrash.RERUN, undoFor = Order.Declined.class)
    @PostMapping("/steps")
    public Receipt steps(@RequestBody Cart cart) {
        return work(cart);
    }

    @Idempotent(
            value = "checkout",
            finishWithin = "1h",
            undoFor = Order.Declined.class,
            pendingFor = Order.Unconfirmed.class)
    @PostMapping("/checkout")
    public Receipt checkout(@RequestBody Cart cart) {
        return work(cart);
    }

    @Idempotent(value = "checkout-brief", finishWithin = "1h", undoFor = Order.Declined.class, retention = BRIEF)
    @PostMapping("/checkout-brief")
    public Receipt checkoutBrief(@RequestBody Cart cart) {
        return work(cart);
    }

    @Idempotent(value = "checkout-waiting", finishWithin = "1h", waitFor = "${test.wait}")
    @PostMapping("/checkout-waiting")
    public Receipt checkoutWaiting(@RequestBody Cart cart) {
        return work(cart);
    }

    @Idempotent(value = "token-checkout", token = true, finishWithin = "1h", pendingFor = Order.Unconfirmed.class)
    @PostMapping("/token-checkout")
    public Receipt tokenCheckout(@RequestBody Cart cart) {
        return work(cart);
    }

    @Idempotent(value = "checkout-short", finishWithin = "3s", pendingFor = Order.Unconfirmed.class)
    @PostMapping("/checkout-short")
    public Receipt checkoutShort(@RequestBody Cart cart) {
        return work(cart);
    }

    @Idempotent(value = "kept", undoFor = Order.Declined.class, replayFor = "402")
    @PostMapping("/kept")
    public Receipt kept(@RequestBody Cart cart) {
        return work(cart);
    }

    @Bean
    static FailureClassifier envelopes() {
        return (type, returned) -> new Receipt(FAILURE).equals(returned);
    }

    @EventListener
    @org.springframework.core.annotation.Order(1)
    public void failIfAsked(OperationEnded event) {
        Assert.state(Order.of(event).filter(order -> order.listenerFails).isEmpty(), "The listener fails");
    }

    @EventListener
    public void ended(OperationEnded event) {
        Order.of(event).ifPresent(order -> order.events.add(event));
    }

    private Receipt work(Cart cart) {
        return new Receipt(Order.perform(cart.order(), steps));
    }

    @ExceptionHandler
    public ResponseEntity<Void> declined(Order.Declined declined) {
        return ResponseEntity.status(402).build();
    }
}
