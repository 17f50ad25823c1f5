package example.checkout;

import static dev.onceguard.OnCrash.RERUN;

import com.stripe.exception.StripeException;
import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import example.checkout.Payments.CardDeclined;
import example.checkout.Payments.NeedsConfirmation;
import example.checkout.Payments.Payment;
import jakarta.persistence.EntityManager;
import java.util.Map;
import java.util.Optional;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.stereotype.Component;

/** Bills one subscription for one month. */
@Component
class Billing {
    private static final long PRICE = 900;

    private final Steps steps;
    private final Payments stripe;
    private final EntityManager entities;

    Billing(Steps steps, Payments stripe, EntityManager entities) {
        this.steps = steps;
        this.stripe = stripe;
        this.entities = entities;
    }

    @Idempotent(value = "bill", key = "{#subscription, #month}", finishWithin = "6h")
    public void bill(String subscription, String month, String card) throws StripeException {
        Optional<Payment> payment = steps.run(
                Step.of("charge", new ParameterizedTypeReference<Optional<Payment>>() {})
                        .withOnCrash(RERUN)
                        .withUndo((made, attempt) -> cancelOrRefund(made, attempt.derivedKey())),
                attempt -> chargeUnlessDeclined(card, attempt.derivedKey()));
        steps.runWithoutResult(
                Step.of("note").withTransactional(true), attempt -> note(subscription, month, payment.isPresent()));
    }

    /** Nobody is there to confirm a payment, so one that needs that counts as declined. */
    private Optional<Payment> chargeUnlessDeclined(String card, String key) throws StripeException {
        try {
            Payment payment = stripe.charge(PRICE, card, Map.of(), key);
            try {
                return Optional.of(stripe.requirePaid(payment));
            } catch (NeedsConfirmation nobodyThere) {
                stripe.cancelOrRefund(payment, key + "-cancel");
                return Optional.empty();
            }
        } catch (CardDeclined declined) {
            return Optional.empty();
        }
    }

    private void cancelOrRefund(Optional<Payment> payment, String key) throws StripeException {
        if (payment.isPresent()) {
            stripe.cancelOrRefund(payment.get(), key);
        }
    }

    private void note(String id, String month, boolean paid) {
        Subscription subscription = entities.find(Subscription.class, id);
        subscription.billed = month;
        subscription.paid = paid;
    }
}
