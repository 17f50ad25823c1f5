package example.checkout;

import static dev.onceguard.Operations.State.DONE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.security.test.web.servlet.request.SecurityMockMvcRequestPostProcessors.user;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;

import dev.onceguard.test.CrashKit;
import dev.onceguard.test.TestSteps;
import example.checkout.CheckoutController.Cart;
import example.checkout.Payments.CardDeclined;
import jakarta.servlet.http.Cookie;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.webmvc.test.autoconfigure.AutoConfigureMockMvc;
import org.springframework.test.web.servlet.MockMvc;

@SpringBootTest(properties = {"onceguard.store=memory", "stripe.search-lag-millis=200", "logging.level.root=ERROR"})
@AutoConfigureMockMvc
class CrashTest {
    @Autowired
    CrashKit kit;

    @Autowired
    MockMvc mvc;

    @Autowired
    StripeStandIn stripe;

    @Autowired
    Payments payments;

    @Autowired
    Orders orders;

    @ParameterizedTest
    @ValueSource(strings = {"good", "declined"})
    void theCheckoutSurvivesEveryCrash(String card) {
        kit.bookingLate(Duration.ofSeconds(55))
                .withOutage(down -> stripe.down = down)
                .test(
                        key -> mvc.perform(post("/checkout")
                                .with(user("customer").roles("CUSTOMER"))
                                .cookie(new Cookie("XSRF-TOKEN", "csrf"))
                                .header("X-XSRF-TOKEN", "csrf")
                                .header("Idempotency-Key", key)
                                .contentType("application/json")
                                .content("{\"item\":\"" + key + "\",\"card\":\"" + card + "\"}")),
                        (key, state) -> {
                            assertThat(centsPaidFor(key)).isEqualTo(state == DONE ? 1290 : 0);
                            assertThat(orders.countOf(key)).isEqualTo(state == DONE ? 1 : 0);
                        });
    }

    private long centsPaidFor(String key) {
        return stripe.books.paid(intent -> key.equals(intent.metadata.get("key")));
    }

    @Test
    void aDeclineRisesFromAPlainCall() {
        TestSteps steps = new TestSteps();
        var controller = new CheckoutController(steps, payments, orders);

        assertThatThrownBy(() ->
                        steps.tryOnce(() -> controller.checkout(new Cart("tea", "declined"), "key", () -> "customer")))
                .isInstanceOf(CardDeclined.class);
    }
}
