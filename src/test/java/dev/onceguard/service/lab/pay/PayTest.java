package dev.onceguard.service.lab.pay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;

import dev.onceguard.service.OnceguardApplication;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.SharedRedis;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

@Tag("full")
class PayTest {
    @AutoClose
    static final App service = App.start(OnceguardApplication.class, SharedRedis.property());

    private final String id = UUID.randomUUID().toString();

    @ParameterizedTest
    @CsvSource({"guarded, 201 replay, 1", "unguarded, 201, 2"})
    void aRetryAfterALostAnswer(String route, String outcome, int charges) {
        assertThatIOException().isThrownBy(pay(route, Fault.ANSWER_LOST)::send);
        assertThat(pay(route, Fault.ANSWER_LOST).outcome()).isEqualTo(outcome);
        assertThat(story().at("/books/charges").asInt()).isEqualTo(charges);
    }

    @Test
    void aDeclineIsToldAsTheServerDidIt() {
        assertThat(pay("guarded", Fault.CARD_DECLINED).outcome()).isEqualTo("402");

        assertThat(story().get("state").asString()).isEqualTo("undone");
        assertThat(story().at("/tries/0/lines"))
                .map(line -> line.get("step").asString() + " " + line.get("how").asString())
                .containsExactly("reserve RAN", "charge RAN", "reserve UNDONE", "answer SENT");
    }

    @Test
    void aConfirmationLetsTheBackgroundSaveTheOrder() {
        assertThat(pay("guarded", Fault.NEEDS_CONFIRMATION).outcome()).isEqualTo("202");

        service.post("/lab/payments/" + id + "/confirmed").send();

        await().until(() -> story().get("state").asString().equals("done"));
        assertThat(story().at("/books/orders").asInt()).isOne();
    }

    @Test
    void aKeyThatIsNoUuidIsRefused() {
        assertThat(service.post("/lab/checkout/guarded")
                        .key("tea")
                        .form("fault=NONE")
                        .outcome())
                .isEqualTo("400 parameter_invalid");
    }

    private Call pay(String route, Fault fault) {
        return service.post("/lab/checkout/" + route).key(id).form("fault=" + fault);
    }

    private JsonNode story() {
        return service.get("/lab/payments/" + id).send().json();
    }
}
