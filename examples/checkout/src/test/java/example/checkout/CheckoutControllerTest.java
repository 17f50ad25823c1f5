package example.checkout;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.mock;

import dev.onceguard.test.TestSteps;
import org.junit.jupiter.api.Test;

class CheckoutControllerTest {
    private final Stock stock = new Stock();
    private final Provider provider = new Provider();

    @Test
    void aDeclineReleasesTheStock() {
        TestSteps steps = new TestSteps(CardDeclined.class);
        var controller = new CheckoutController(steps, stock, provider, mock(), mock());

        assertThatThrownBy(() -> steps.tryOnce(() -> controller.checkout(new Cart("tea", 1290, "declined"))))
                .isInstanceOf(CardDeclined.class);

        assertThat(stock.holdsFor("tea")).isZero();
    }
}
