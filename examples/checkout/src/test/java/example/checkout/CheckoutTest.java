package example.checkout;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CheckoutTest {
    private static final App app = App.start(CheckoutApplication.class, "spring.config.name=application");

    private final int before = app.bean(Provider.class).authorisations();

    @AfterAll
    static void stop() {
        app.close();
    }

    private static String cart(String card) {
        return "{\"item\":\"tea\",\"amount\":1290,\"card\":\"" + card + "\"}";
    }

    private int authorisations() {
        return app.bean(Provider.class).authorisations() - before;
    }

    @Test
    void aCheckoutWhoseClientLeavesEndsWithOneChargeOneOrderAndOneParcel() {
        String key = UUID.randomUUID().toString();
        Call call = app.post("/checkout").key(key).json(cart("slow"));
        assertThat(call.outcome()).isEqualTo("409 in_progress");

        await().until(() -> state("GET", key), "done"::equals);

        String order = call.send().json().at("/order/id").asString();
        assertThat(authorisations()).isOne();
        assertThat(app.get("/parcels").send().text()).containsOnlyOnce(order);
    }

    @Test
    void aDeclineReleasesTheStockAndAnotherCardReservesItAnew() {
        Set<Stock.Hold> held = app.bean(Stock.class).held;
        int others = held.size();
        Call call = app.post("/checkout").newKey();

        assertThat(call.json(cart("declined")).outcome()).isEqualTo("402");
        assertThat(held).hasSize(others);
        assertThat(call.json(cart("good")).outcome()).isEqualTo("200");
        assertThat(held).hasSize(others + 1);
    }

    @Test
    void aCheckoutWhoseOrderCannotBeSavedIsRefundedWhenItIsCancelled() {
        int refunds = app.bean(Provider.class).refunds();
        String key = UUID.randomUUID().toString();
        Call call = app.post("/checkout").key(key).json(cart("good").replace("tea", "too long".repeat(30)));
        assertThat(call.outcome()).isEqualTo("409 in_progress");

        await().until(() -> state("DELETE", key), "cancelled"::equals);

        assertThat(app.bean(Provider.class).refunds()).isEqualTo(refunds + 1);
        assertThat(call.outcome()).isEqualTo("409 duplicate");
    }

    @Test
    void anOrderIsRefundedOnce() {
        int refunds = app.bean(Provider.class).refunds();
        String order = app.post("/checkout")
                .newKey()
                .json(cart("good"))
                .send()
                .json()
                .at("/order/id")
                .asString();
        Call refund = app.post("/orders/" + order + "/refund");

        assertThat(List.of(
                        refund.outcome(),
                        refund.outcome(),
                        app.post("/orders/none/refund").outcome()))
                .containsExactly("200", "200 replay", "404");

        assertThat(app.bean(Provider.class).refunds()).isEqualTo(refunds + 1);
    }

    private static String state(String method, String key) {
        return Call.to(app.port(), method, "/status/checkout")
                .key(key)
                .send()
                .json()
                .get("state")
                .asString();
    }

    @ParameterizedTest
    @CsvSource({
        "/charges/by-key, slow, 504, 200, 422 key_reused, 1",
        "/charges/blindly, slow, 504, 409 outcome_unknown, 422 key_reused, 1",
        "/charges/like-stripe, slow, 504, 504 replay, 422 key_reused, 1",
        "/checkout, declined, 402, 402, 200, 3",
        "/charges/by-key, declined, 402, 402 replay, 422 key_reused, 1",
        "/charges/like-stripe, declined, 402, 402 replay, 422 key_reused, 1"
    })
    void aTryARetryAndAnotherCard(
            String path, String card, String first, String retry, String other, int authorisations) {
        Call call = app.post(path).newKey().json(cart(card));
        assertThat(List.of(
                        call.outcome(), call.outcome(), call.json(cart("good")).outcome()))
                .containsExactly(first, retry, other);
        assertThat(authorisations()).isEqualTo(authorisations);
    }

    @Test
    void theWalkThroughShowsThisCode() throws IOException {
        StringBuilder source = new StringBuilder();
        for (String name : List.of("CheckoutController", "ChargeController", "Shipping")) {
            source.append(Files.readString(Path.of("src/main/java/example/checkout", name + ".java")));
        }
        assertThat(Pattern.compile("```java(.*?)```", Pattern.DOTALL)
                        .matcher(Files.readString(Path.of("../../docs/payments.md")))
                        .results())
                .isNotEmpty()
                .allSatisfy(block -> assertThat(source).containsIgnoringWhitespaces(block.group(1)));
    }
}
