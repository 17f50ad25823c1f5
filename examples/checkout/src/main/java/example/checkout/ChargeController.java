package example.checkout;

import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import java.util.List;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** A single charge, at providers of other kinds than the checkout's. */
@RestController
class ChargeController {
    private final Steps steps;
    private final Provider provider;

    ChargeController(Steps steps, Provider provider) {
        this.steps = steps;
        this.provider = provider;
    }

    @Idempotent(value = "charge_by_key", onCrash = OnCrash.RERUN, undoFor = CardDeclined.class, replayFor = "402")
    @PostMapping("/charges/by-key")
    Charge byKey(@RequestBody Cart cart) {
        return steps.run(
                Step.of("charge", Charge.class)
                        .withRetryFor(List.of(CardDeclined.class))
                        .withOnCrash(OnCrash.RERUN),
                attempt -> provider.chargeOnce(cart, attempt.derivedKey()));
    }

    @Idempotent(value = "charge_blindly", onCrash = OnCrash.RERUN)
    @PostMapping("/charges/blindly")
    Charge blindly(@RequestBody Cart cart) {
        return steps.run(
                Step.of("charge", Charge.class).withRetryFor(List.of(CardDeclined.class)),
                attempt -> provider.charge(cart));
    }

    @Idempotent(
            value = "charge_like_stripe",
            replayFor = {"4xx", "5xx"})
    @PostMapping("/charges/like-stripe")
    Charge likeStripe(@RequestBody Cart cart) {
        return provider.charge(cart);
    }
}
