package example.checkout;

import static java.util.Objects.requireNonNull;

import com.stripe.exception.SignatureVerificationException;
import com.stripe.exception.StripeException;
import com.stripe.model.PaymentIntent;
import com.stripe.net.Webhook;
import dev.onceguard.Operations;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Webhooks {
    private final Operations operations;
    private final String secret;

    Webhooks(Operations operations, @Value("${stripe.webhook-secret}") String secret) {
        this.operations = operations;
        this.secret = secret;
    }

    /** It only hurries the checkout, which asks Stripe itself. So it may come twice, early, or never. */
    @PostMapping("/webhooks/stripe")
    void changed(@RequestBody String body, @RequestHeader("Stripe-Signature") String signature) throws StripeException {
        if (Webhook.constructEvent(body, signature, secret)
                                .getDataObjectDeserializer()
                                .deserializeUnsafe()
                        instanceof PaymentIntent payment
                && payment.getMetadata().containsKey("key")) {
            operations.finish(
                    "checkout",
                    payment.getMetadata().get("caller"),
                    requireNonNull(payment.getMetadata().get("key")));
        }
    }

    @ExceptionHandler(SignatureVerificationException.class)
    @ResponseStatus(HttpStatus.BAD_REQUEST)
    void forged() {}
}
