package dev.onceguard.engine;

import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.Steps;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** An order's work, behind each kind of operation. A path is its business type. */
@EnableAutoConfiguration
@RestController
@RequiredArgsConstructor
public class EngineApp {
    public record Cart(String order, String note) {}

    public record Receipt(String text) {}

    private static final String BRIEF = "${test.brief}";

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

    @Idempotent(value = "checkout", finishWithin = "1h", undoFor = Order.Declined.class)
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

    @Idempotent(value = "token-checkout", token = true, finishWithin = "1h")
    @PostMapping("/token-checkout")
    public Receipt tokenCheckout(@RequestBody Cart cart) {
        return work(cart);
    }

    private Receipt work(Cart cart) {
        return new Receipt(Order.perform(cart.order(), steps));
    }

    @ExceptionHandler
    public ResponseEntity<Void> declined(Order.Declined declined) {
        return ResponseEntity.status(402).build();
    }
}
