package dev.onceguard.checkout;

import static dev.onceguard.OnCrash.RERUN;

import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Reply;
import java.util.List;
import java.util.UUID;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** The README's checkout, with no more around it than it needs. */
@EnableAutoConfiguration
@RestController
public class ReadmeApp {
    public record Cart(String item, String card) {}

    public record Payment(String id) {}

    public record Receipt(String number, String payment) {}

    @ResponseStatus(HttpStatus.PAYMENT_REQUIRED)
    static final class CardDeclined extends RuntimeException {}

    @ResponseStatus(HttpStatus.ACCEPTED)
    static final class NeedsConfirmation extends RuntimeException {}

    private record Numbers() {
        String next() {
            return UUID.randomUUID().toString();
        }
    }

    private record Provider(int port) {
        Payment charge(Cart cart, String number, String key) {
            return new Payment(call("/charge", key, cart.item() + " " + cart.card() + " " + number));
        }

        Payment requirePaid(Payment payment) {
            return new Payment(call("/paid", "none", payment.id()));
        }

        void cancelOrRefund(Payment payment, String key) {
            call("/refund", key, payment.id());
        }

        private String call(String path, String key, String body) {
            Reply reply = Call.to(port, "POST", path)
                    .key(key)
                    .body("text/plain", body)
                    .timeout(KeyedStandIn.TIMEOUT)
                    .send();
            return switch (reply.status()) {
                case 200 -> reply.text();
                case 402 -> throw new CardDeclined();
                case 202 -> throw new NeedsConfirmation();
                default -> throw new IllegalStateException("The provider answered " + reply.status());
            };
        }
    }

    private record Orders(JdbcClient sql) {
        Receipt save(String number, Cart cart, Payment payment) {
            sql.sql("INSERT INTO orders VALUES (?, ?, ?)")
                    .params(number, cart.item(), payment.id())
                    .update();
            return new Receipt(number, payment.id());
        }
    }

    private final Numbers numbers = new Numbers();
    private final Steps steps;
    private final Provider provider;
    private final Orders orders;

    ReadmeApp(Steps steps, JdbcClient sql, @Value("${provider.port}") int port) {
        this.steps = steps;
        this.provider = new Provider(port);
        this.orders = new Orders(sql);
    }

    @Idempotent(value = "checkout", finishWithin = "1h", pendingFor = NeedsConfirmation.class)
    @PostMapping("/checkout")
    Receipt checkout(@RequestBody Cart cart) {
        String number = steps.remember("number", String.class, numbers::next);
        Payment payment = steps.run(
                Step.of("charge", Payment.class)
                        .withOnCrash(RERUN)
                        .withDeclineFor(List.of(CardDeclined.class))
                        .withUndo((made, attempt) -> provider.cancelOrRefund(made, attempt.derivedKey())),
                attempt -> provider.charge(cart, number, attempt.derivedKey()));
        steps.remember("paid", Payment.class, () -> provider.requirePaid(payment));
        return steps.run(
                Step.of("save", Receipt.class).withTransactional(true), attempt -> orders.save(number, cart, payment));
    }
}
