package example.billing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.onceguard.Idempotent;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.Base64;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Service;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Once for each webhook event. The signature is verified first, so that a forged delivery never touches a record. */
@RestController
class WebhookController {
    // How long a captured delivery stays valid. It must be shorter than onceguard.retention.
    private static final long TOLERANCE_SECONDS = 300;

    private final SecretKeySpec secret;
    private final Receipts receipts;

    WebhookController(@Value("${billing.webhook-secret}") String secret, Receipts receipts) {
        this.secret = new SecretKeySpec(secret.getBytes(UTF_8), "HmacSHA256");
        this.receipts = receipts;
    }

    @PostMapping("/webhooks/payments")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void receive(
            @RequestHeader("Webhook-Id") String id,
            @RequestHeader("Webhook-Timestamp") long timestamp,
            @RequestHeader("Webhook-Signature") String signature,
            @RequestBody byte[] body)
            throws GeneralSecurityException {
        Mac mac = Mac.getInstance(secret.getAlgorithm());
        mac.init(secret);
        mac.update((id + "." + timestamp + ".").getBytes(UTF_8));
        byte[] expected = Base64.getEncoder().encode(mac.doFinal(body));
        if (!MessageDigest.isEqual(expected, signature.getBytes(UTF_8))
                || Math.abs(Instant.now().getEpochSecond() - timestamp) > TOLERANCE_SECONDS) {
            throw new ResponseStatusException(HttpStatus.FORBIDDEN);
        }
        receipts.send(id, new String(body, UTF_8));
    }

    /** A bean of its own, because a bean's call to itself is not guarded. */
    @Service
    static class Receipts {
        private final Mailer mailer;

        Receipts(Mailer mailer) {
            this.mailer = mailer;
        }

        /** The id alone decides, since a resend has a new timestamp. Keep records for as long as the sender resends. */
        @Idempotent(value = "send_receipt", key = "#eventId", retention = "7d")
        void send(String eventId, String text) {
            mailer.send(text);
        }
    }
}
