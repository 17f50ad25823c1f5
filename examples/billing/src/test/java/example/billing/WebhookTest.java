package example.billing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.App;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.Base64;
import java.util.UUID;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

class WebhookTest {
    private static final App app = Billing.start(BillingApplication.class);

    private final Mailer mailer = app.bean(Mailer.class);
    private final String id = UUID.randomUUID().toString();
    private final String body = "{\"payment\":\"" + id + "\"}";
    private final long now = Instant.now().getEpochSecond();

    @AfterAll
    static void stop() {
        app.close();
    }

    private String deliver(String secret, long timestamp) throws GeneralSecurityException {
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(secret.getBytes(UTF_8), "HmacSHA256"));
        byte[] signature = mac.doFinal((id + "." + timestamp + "." + body).getBytes(UTF_8));
        return app.post("/webhooks/payments")
                .header("Webhook-Id", id)
                .header("Webhook-Timestamp", Long.toString(timestamp))
                .header("Webhook-Signature", Base64.getEncoder().encodeToString(signature))
                .json(body)
                .outcome();
    }

    @Test
    void aBadOrStaleSignatureDoesNotStopTheRealDelivery() throws GeneralSecurityException {
        assertThat(deliver("wrong", now)).isEqualTo("403");
        assertThat(deliver(Billing.SECRET, now - 3600)).isEqualTo("403");
        assertThat(mailer.sent()).doesNotContain(body);

        assertThat(deliver(Billing.SECRET, now)).isEqualTo("204");
        assertThat(mailer.sent()).containsOnlyOnce(body);
    }

    @Test
    void aResendWithANewTimestampDoesNotRunAgain() throws GeneralSecurityException {
        assertThat(deliver(Billing.SECRET, now - 60)).isEqualTo("204");
        assertThat(deliver(Billing.SECRET, now)).isEqualTo("204");

        assertThat(mailer.sent()).containsOnlyOnce(body);
    }
}
