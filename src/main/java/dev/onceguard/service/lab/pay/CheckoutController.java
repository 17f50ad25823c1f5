package dev.onceguard.service.lab.pay;

import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.service.orders.PaymentProvider.Charge;
import io.swagger.v3.oas.annotations.Hidden;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.ResourceAccessException;

/** The manual's checkout, and the same effects with no guard. In both, the client's key names the payment's history. */
@RestController
@RequestMapping("/lab/checkout")
@Hidden
@ConditionalOnBooleanProperty(name = "onceguard.lab.enabled", matchIfMissing = true)
@RequiredArgsConstructor
class CheckoutController {
    static final String TYPE = "lab_checkout";
    static final String KEY = "Idempotency-Key";

    /** The stand-in books a charge before it waits, so its search has no lag. */
    private static final Duration SHOWS_AT_ONCE = Duration.ZERO;

    private final Steps steps;
    private final LabShop shop;

    @Idempotent(value = TYPE, finishWithin = "10m", pendingFor = LabShop.NeedsConfirmation.class, retention = "1h")
    @PostMapping("/guarded")
    @ResponseStatus(HttpStatus.CREATED)
    Charge guarded(@RequestHeader(KEY) UUID id, @RequestParam("fault") Fault firstFault) {
        LabShop.Purchase purchase = shop.purchase(id, firstFault);
        Step<UUID> reserve = Step.of("reserve", UUID.class)
                .withOnCrash(OnCrash.RERUN)
                .withUndo((held, attempt) -> purchase.release(held));
        Step<Charge> charge = Step.of("charge", Charge.class)
                .withOnCrash(OnCrash.RERUN)
                .withLookup(attempt -> purchase.find(attempt.derivedKey()), SHOWS_AT_ONCE)
                .withDeclineFor(List.of(LabShop.CardDeclined.class))
                .withUndo((made, attempt) -> purchase.cancelOrRefund(made));
        Step<Charge> save = Step.of("record", Charge.class).withTransactional(true);

        PaymentHistory history = purchase.history;
        history.tell("reserve", () -> steps.run(reserve, attempt -> purchase.reserve()));
        Charge made = history.tell("charge", () -> steps.run(charge, attempt -> purchase.charge(attempt.derivedKey())));
        steps.remember("paid", Charge.class, () -> purchase.requirePaid(made));
        return history.tell("record", () -> steps.run(save, attempt -> purchase.save(made)));
    }

    /** It remembers nothing of an earlier try, so each is a new charge to the provider. What it has done when it fails stays done. */
    @PostMapping("/unguarded")
    @ResponseStatus(HttpStatus.CREATED)
    Charge unguarded(@RequestHeader(KEY) UUID id, @RequestParam Fault fault) {
        LabShop.Purchase purchase = shop.purchase(id, fault);
        PaymentHistory history = purchase.history;
        history.tell("reserve", purchase::reserve);
        Charge made = history.tell(
                "charge", () -> purchase.charge(UUID.randomUUID().toString().replace("-", "")));
        purchase.requirePaid(made);
        return history.tell("record", () -> purchase.save(made));
    }

    @ExceptionHandler(LabShop.CardDeclined.class)
    ProblemDetail declined() {
        return ProblemDetail.forStatusAndDetail(HttpStatus.PAYMENT_REQUIRED, "The card was declined.");
    }

    @ExceptionHandler(LabShop.NeedsConfirmation.class)
    @ResponseStatus(HttpStatus.ACCEPTED)
    void pending() {}

    @ExceptionHandler(ResourceAccessException.class)
    ProblemDetail providerSilent() {
        return ProblemDetail.forStatusAndDetail(HttpStatus.GATEWAY_TIMEOUT, "The payment provider did not answer.");
    }

    @ExceptionHandler(LabShop.NotSaved.class)
    ProblemDetail notSaved() {
        return ProblemDetail.forStatusAndDetail(HttpStatus.SERVICE_UNAVAILABLE, "The order was not saved.");
    }
}
