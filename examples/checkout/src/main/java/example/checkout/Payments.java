package example.checkout;

import com.stripe.StripeClient;
import com.stripe.exception.CardException;
import com.stripe.exception.StripeException;
import com.stripe.model.PaymentIntent;
import com.stripe.net.RequestOptions;
import com.stripe.param.PaymentIntentCreateParams;
import com.stripe.param.PaymentIntentSearchParams;
import com.stripe.param.RefundCreateParams;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/** The calls to Stripe. Each that changes something takes a step's derived key, and gives a record in place of the SDK's object. */
@Component
class Payments {
    record Payment(String id) {}

    /** Stripe's search is usually less than a minute behind, and can be an hour. */
    static final Duration SEARCH_LAG = Duration.ofHours(1);

    static final class CardDeclined extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    static final class NeedsConfirmation extends RuntimeException {
        private static final long serialVersionUID = 1L;

        /** Where the customer confirms. Null while their bank is still at work. */
        final @Nullable String url;

        NeedsConfirmation(@Nullable String url) {
            this.url = url;
        }
    }

    private final StripeClient stripe;

    Payments(StripeStandIn standIn, @Value("${stripe.key}") String key) {
        stripe = StripeClient.builder()
                .setApiKey(key)
                .setApiBase(standIn.url())
                .setMaxNetworkRetries(0)
                .setReadTimeout(5000)
                .build();
    }

    private static RequestOptions keyed(String key) {
        return RequestOptions.builder().setIdempotencyKey(key).build();
    }

    /** The metadata comes back in each webhook. */
    Payment charge(long amount, String card, Map<String, String> metadata, String key) throws StripeException {
        PaymentIntentCreateParams payment = PaymentIntentCreateParams.builder()
                .setAmount(amount)
                .setCurrency("eur")
                .setPaymentMethod(card)
                .setConfirm(true)
                .setReturnUrl("http://localhost:8080/")
                .putAllMetadata(metadata)
                .putMetadata("reference", key)
                .build();
        try {
            return new Payment(
                    stripe.v1().paymentIntents().create(payment, keyed(key)).getId());
        } catch (CardException declined) {
            throw new CardDeclined();
        }
    }

    /** Stripe keeps a 500 under its key, so only a search can say what that call did. It finds declined payments too. */
    Optional<Payment> find(String key) throws StripeException {
        PaymentIntentSearchParams query = PaymentIntentSearchParams.builder()
                .setQuery("metadata['reference']:'" + key + "'")
                .build();
        return stripe.v1().paymentIntents().search(query).getData().stream()
                .findFirst()
                .map(found -> new Payment(found.getId()));
    }

    Payment requirePaid(Payment payment) throws StripeException {
        PaymentIntent now = stripe.v1().paymentIntents().retrieve(payment.id());
        return switch (now.getStatus()) {
            case "succeeded" -> payment;
            case "requires_action" ->
                throw new NeedsConfirmation(
                        now.getNextAction().getRedirectToUrl().getUrl());
            case "processing" -> throw new NeedsConfirmation(null);
            default -> throw new CardDeclined();
        };
    }

    /** A cancel needs no key. If the customer confirms just before it, it fails, and the next try refunds. */
    void cancelOrRefund(Payment payment, String key) throws StripeException {
        PaymentIntent now = stripe.v1().paymentIntents().retrieve(payment.id());
        if (now.getStatus().equals("succeeded")) {
            refund(payment, now.getAmount(), key);
        } else if (!now.getStatus().equals("canceled")) {
            stripe.v1().paymentIntents().cancel(payment.id());
        }
    }

    void refund(Payment payment, long amount, String key) throws StripeException {
        stripe.v1()
                .refunds()
                .create(
                        RefundCreateParams.builder()
                                .setPaymentIntent(payment.id())
                                .setAmount(amount)
                                .build(),
                        keyed(key));
    }
}
