package example.checkout;

import static dev.onceguard.Operations.State.DONE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;

import dev.onceguard.test.CrashKit;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.webmvc.test.autoconfigure.AutoConfigureMockMvc;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.web.servlet.MockMvc;

@SpringBootTest(properties = "onceguard.store=memory")
@AutoConfigureMockMvc
class CrashTest {
    @Autowired
    CrashKit kit;

    @Autowired
    MockMvc mvc;

    @Autowired
    Stock stock;

    @Autowired
    Provider provider;

    @Autowired
    Orders orders;

    @MockitoBean
    Shipping shipping;

    @ParameterizedTest
    @ValueSource(strings = {"good", "declined"})
    void theCheckoutSurvivesEveryCrash(String card) {
        kit.test(
                key -> mvc.perform(post("/checkout")
                        .header("Idempotency-Key", key)
                        .contentType("application/json")
                        .content("{\"item\":\"" + key + "\",\"amount\":1290,\"card\":\"" + card + "\"}")),
                (key, state) -> assertThat(List.of(stock.holdsFor(key), provider.chargesFor(key), orders.countFor(key)))
                        .containsOnly(state == DONE ? 1L : 0L));
    }
}
