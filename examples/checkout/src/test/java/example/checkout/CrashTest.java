package example.checkout;
import static java.util.Objects.requireNonNull;
import static java.nio.charset.StandardCharsets.UTF_8;
import static dev.onceguard.OnCrash.RERUN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static dev.onceguard.Operations.State.DONE;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;
import static org.springframework.security.test.web.servlet.request.SecurityMockMvcRequestPostProcessors.csrf;
import static org.springframework.security.test.web.servlet.request.SecurityMockMvcRequestPostProcessors.user;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;
import dev.onceguard.test.CrashKit;
import dev.onceguard.test.TestSteps;
import example.checkout.CheckoutController.Cart;
import example.checkout.Payments.CardDeclined;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.webmvc.test.autoconfigure.AutoConfigureMockMvc;
import org.springframework.test.web.servlet.MockMvc;
import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.Operations;
import dev.onceguard.OperationEnded;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.security.Principal;
import com.stripe.exception.StripeException;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.stereotype.Component;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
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
                                .with(csrf())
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

        assertThatThrownBy(() -> steps.tryOnce(() -> controller.checkout(new Cart("tea", "declined"), "key", () -> "customer")))
                .isInstanceOf(CardDeclined.class);
    }
}
