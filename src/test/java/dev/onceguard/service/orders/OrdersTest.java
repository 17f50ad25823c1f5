package dev.onceguard.service.orders;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.service.OnceguardApplication;
import dev.onceguard.service.TokenService;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.SharedRedis;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.databind.JsonNode;

@Tag("full")
class OrdersTest {
    @AutoClose
    static final App service = App.start(OnceguardApplication.class, SharedRedis.property(), "payments.timeout=3s");

    private final Call create =
            service.post("/orders").key(TokenService.issue(service)).json("{\"item\":\"tea\",\"quantity\":2}");

    private static long charges() {
        return service.bean(JdbcClient.class)
                .sql("SELECT COUNT(*) FROM stand_in_charges")
                .query(Long.class)
                .single();
    }

    private static void delayProvider(int millis) {
        assertThat(Call.to(service.port(), "PUT", "/stand-in-provider/delay?millis=" + millis)
                        .outcome())
                .isEqualTo("200");
    }

    @Test
    void anOrderIsCreatedAndPaidOnce() {
        Reply invalid = create.json("{\"item\":\"tea\",\"quantity\":0}").send();
        assertThat(List.of(invalid.outcome(), invalid.json().get("parameter").asString()))
                .containsExactly("400 parameter_invalid", "quantity");
        String order = create.send().header("Location");
        assertThat(create.send().header("Location")).isEqualTo(order);

        Call pay = service.post(order + "/payments").newKey().json("{\"amount\":1290}");
        assertThat(List.of(pay.outcome(), pay.outcome())).containsExactly("201", "201 replay");
        assertThat(service.get(order).send().json().get("payments"))
                .containsExactly(pay.send().json());
        assertThat(service.get("/orders/" + UUID.randomUUID()).outcome()).isEqualTo("404");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"item":"tea","quantity":2.0}         | quantity
            {"item":"tea","quantity":"N/A"}       | quantity
            {"item":"tea"}                        | quantity
            {"item":[],"quantity":2}              | item
            {"item":"tea","quantity":2,}          | body
            {"item":"tea","quantity":99999999999} | body
            []                                    | body
            """)
    void anUnreadableOrderNamesItsFaultAndKeepsItsToken(String body, String parameter) {
        Reply invalid = create.json(body).send();
        assertThat(List.of(invalid.outcome(), invalid.json().get("parameter").asString()))
                .containsExactly("400 parameter_invalid", parameter);
        assertThat(create.outcome()).isEqualTo("201");
    }

    @Test
    void aTimeoutAtTheProviderNeverChargesTwice() {
        String order = create.send().header("Location");
        Call pay = service.post(order + "/payments").newKey().json("{\"amount\":1290}");
        long before = charges();
        delayProvider(4000);
        assertThat(pay.outcome()).isEqualTo("504");
        assertThat(pay.outcome()).as("the retry that the 504 advises").isEqualTo("504");
        delayProvider(0);

        assertThat(pay.json("{\"amount\":1}").outcome()).isEqualTo("422 key_reused");
        Reply receipt = pay.send();
        assertThat(List.of(receipt.outcome(), pay.outcome())).containsExactly("201", "201 replay");
        assertThat(service.get(order).send().json().get("payments")).containsExactly(receipt.json());
        assertThat(service.bean(JdbcClient.class)
                        .sql("SELECT COUNT(*) FROM stand_in_messages WHERE charge_id = ?")
                        .param(receipt.json().get("chargeId").asString())
                        .query(Long.class)
                        .single())
                .isOne();
        assertThat(charges()).isEqualTo(before + 1);
    }

    @Test
    void guardedOperationsDescribeThemselves() {
        JsonNode paths = service.get("/v3/api-docs").send().json().get("paths");
        JsonNode guarded = paths.get("/orders").get("post");
        assertThat(guarded.at("/parameters/0/name").asString()).isEqualTo("Idempotency-Key");
        assertThat(guarded.get("responses").toString()).contains("token_invalid", "in_progress", "key_reused");
        assertThat(paths.get("/orders/{id}").toString()).doesNotContain("Idempotency-Key");
        assertThat(service.get("/swagger-ui/index.html").outcome()).isEqualTo("200");
    }
}
