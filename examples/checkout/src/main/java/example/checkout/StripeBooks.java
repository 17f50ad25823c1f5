package example.checkout;

import com.stripe.net.Webhook;
import example.checkout.StripeStandIn.Answer;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.springframework.core.env.Environment;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;
import tools.jackson.databind.json.JsonMapper;

/**
 * The payments of the stand-in. The card {@code declined} is declined, {@code secure} needs a confirmation, {@code slow} is
 * charged and times out, and {@code error} is charged and answered with a 500. Its search lags, and each webhook comes twice,
 * before the answer to the call that caused it.
 */
final class StripeBooks {
    static final class Intent {
        final String id = "pi_" + UUID.randomUUID();
        final Instant created = Instant.now();
        final Map<String, String> metadata = new HashMap<>();
        final String card;
        final long amount;
        volatile String status;
        volatile long refunded;

        Intent(String card, long amount) {
            this.card = card;
            this.amount = amount;
            this.status = card.startsWith("declined")
                    ? "requires_payment_method"
                    : card.equals("secure") ? "requires_action" : "succeeded";
        }
    }

    final Map<String, Intent> intents = new ConcurrentHashMap<>();

    private final RestClient http = RestClient.create();
    private final String url;
    private final Environment environment;

    StripeBooks(String url, Environment environment) {
        this.url = url;
        this.environment = environment;
    }

    Answer answer(String path, Map<String, String> parameters) {
        if (path.equals("/v1/payment_intents")) {
            return create(parameters);
        }
        if (path.equals("/v1/payment_intents/search")) {
            return search(parameters.getOrDefault("query", ""));
        }
        Intent intent =
                intents.get(parameters.getOrDefault("payment_intent", path.replaceFirst(".*(pi_[^/]+).*", "$1")));
        if (intent == null) {
            return Answer.error(404, "invalid_request_error");
        }
        return switch (path.replace(intent.id, "id")) {
            case "/v1/payment_intents/id" -> new Answer(200, json(intent));
            case "/v1/payment_intents/id/cancel" -> move(intent, "requires_action|requires_payment_method", "canceled");
            case "/bank/id/confirm" -> move(intent, "requires_action", "succeeded");
            case "/bank/id/refuse" -> move(intent, "requires_action", "requires_payment_method");
            case "/v1/refunds" -> refund(intent, Long.parseLong(parameters.getOrDefault("amount", "0")));
            default -> Answer.error(404, "invalid_request_error");
        };
    }

    private Answer create(Map<String, String> parameters) {
        Intent intent = new Intent(
                parameters.getOrDefault("payment_method", ""), Long.parseLong(parameters.getOrDefault("amount", "0")));
        parameters.forEach((name, value) -> {
            if (name.startsWith("metadata[")) {
                intent.metadata.put(name.replaceAll("metadata\\[|]", ""), value);
            }
        });
        intents.put(intent.id, intent);
        announce(intent);
        if (intent.card.equals("slow")) {
            LockSupport.parkNanos(Duration.ofSeconds(7).toNanos());
        }
        if (intent.card.equals("error")) {
            return Answer.error(500, "api_error");
        }
        return intent.card.startsWith("declined") ? Answer.error(402, "card_error") : new Answer(200, json(intent));
    }

    private Answer search(String query) {
        Instant indexed =
                Instant.now().minusMillis(environment.getProperty("stripe.search-lag-millis", Long.class, 4000L));
        List<?> found = intents.values().stream()
                .filter(intent -> intent.created.isBefore(indexed)
                        && query.equals("metadata['reference']:'" + intent.metadata.get("reference") + "'"))
                .map(this::json)
                .toList();
        return new Answer(200, Map.of("object", "search_result", "data", found, "has_more", false));
    }

    private Answer move(Intent intent, String from, String to) {
        synchronized (this) {
            if (!intent.status.matches(from)) {
                return Answer.error(400, "invalid_request_error");
            }
            intent.status = to;
        }
        announce(intent);
        return new Answer(200, json(intent));
    }

    private synchronized Answer refund(Intent intent, long amount) {
        long sum = intent.refunded + amount;
        if (!intent.status.equals("succeeded") || sum > intent.amount) {
            return Answer.error(400, "invalid_request_error");
        }
        intent.refunded = sum;
        return new Answer(
                200,
                Map.of("object", "refund", "id", "re_" + UUID.randomUUID(), "amount", amount, "status", "succeeded"));
    }

    private Map<String, Object> json(Intent intent) {
        Map<String, Object> json = new HashMap<>(Map.of(
                "object",
                "payment_intent",
                "id",
                intent.id,
                "amount",
                intent.amount,
                "status",
                intent.status,
                "metadata",
                intent.metadata));
        if (intent.status.equals("requires_action")) {
            json.put(
                    "next_action",
                    Map.of(
                            "type",
                            "redirect_to_url",
                            "redirect_to_url",
                            Map.of("url", url + "/bank/" + intent.id + "/confirm")));
        }
        return json;
    }

    private void announce(Intent intent) {
        String port = environment.getProperty("local.server.port");
        String type = intent.status.equals("requires_payment_method") ? "payment_failed" : intent.status;
        String event = JsonMapper.shared()
                .writeValueAsString(Map.of(
                        "object",
                        "event",
                        "id",
                        "evt_" + UUID.randomUUID(),
                        "type",
                        "payment_intent." + type,
                        "data",
                        Map.of("object", json(intent))));
        long now = Instant.now().getEpochSecond();
        for (int i = 0; i < 2 && port != null; i++) {
            try {
                String signature = Webhook.Util.computeHmacSha256(
                        environment.getRequiredProperty("stripe.webhook-secret"), now + "." + event);
                http.post()
                        .uri("http://127.0.0.1:" + port + "/webhooks/stripe")
                        .header("Content-Type", "application/json")
                        .header("Stripe-Signature", "t=" + now + ",v1=" + signature)
                        .body(event)
                        .retrieve()
                        .toBodilessEntity();
            } catch (GeneralSecurityException | RestClientException lost) {
                // Stripe would send it again much later.
            }
        }
    }

    /** The cents that stand, of the payments that pass the test. */
    long paid(Predicate<Intent> wanted) {
        return intents.values().stream()
                .filter(wanted)
                .filter(intent -> intent.status.equals("succeeded"))
                .mapToLong(intent -> intent.amount - intent.refunded)
                .sum();
    }
}
