package example.checkout;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Browser;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Together;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.simple.JdbcClient;

/** The application as it ships, which is with Boot's open-in-view and its pool of 10. */
class CheckoutTest {
    private static final App app = App.start(CheckoutApplication.class, "spring.config.name=application");
    private static final StripeBooks stripe = app.bean(StripeStandIn.class).books;
    private static final JdbcClient sql = JdbcClient.create(app.bean(DataSource.class));

    private final String key = UUID.randomUUID().toString();
    private final int earlierMails = app.bean(Mails.class).sent().size();

    /** So that no payment's timeouts pass while classes load. A decline sends no mail. */
    @BeforeAll
    static void warmUp() {
        await().until(() -> pay(UUID.randomUUID().toString(), "tea", "declined").outcome(), "402"::equals);
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    private static Call as(String user, String method, String path) {
        return Call.to(app.port(), method, path)
                .header(
                        "Authorization",
                        "Basic " + Base64.getEncoder().encodeToString((user + ":" + user).getBytes(UTF_8)))
                .header("Cookie", "XSRF-TOKEN=test")
                .header("X-XSRF-TOKEN", "test");
    }

    private static Call pay(String key, String item, String card) {
        return as("customer", "POST", "/checkout")
                .key(key)
                .json("{\"item\":\"" + item + "\",\"card\":\"" + card + "\"}");
    }

    private Call pay(String card) {
        return pay(key, key, card);
    }

    private long paid() {
        return stripe.paid(intent -> key.equals(intent.metadata.get("key")));
    }

    private List<String> customersOfOrders() {
        return sql.sql("SELECT customer FROM shop_order WHERE item = ?")
                .param(key)
                .query((row, number) -> row.getString(1))
                .list();
    }

    private void awaitMail(String text) {
        await().until(
                        () -> app.bean(Mails.class).sent().stream()
                                .skip(earlierMails)
                                .toList(),
                        List.of("customer: " + text)::equals);
    }

    private static void visit(String url) {
        Call.to(Integer.parseInt(url.replaceFirst(".*:(\\d+)/.*", "$1")), "GET", url.replaceFirst(".*?:\\d+", ""))
                .send();
    }

    private String awaitConfirmation() {
        Reply reply = pay("secure").send();
        assertThat(List.of(reply.outcome(), reply.header("Idempotent-Pending"))).containsExactly("202", "true");
        return reply.json().get("confirmAt").asString();
    }

    @Test
    void aDeclineIsToldAndAnotherCardIsChargedOnce() {
        assertThat(Stream.of("declined", "good", "good").map(card -> pay(card).outcome()))
                .containsExactly("402", "200", "200 replay");
        assertThat(paid()).isEqualTo(1290);
        assertThat(customersOfOrders()).containsExactly("customer");
    }

    @ParameterizedTest
    @ValueSource(strings = {"slow", "error"})
    void aCustomerWhoLeavesAfterAFailureGetsTheOrderAndAMail(String card) {
        assertThat(pay(card).outcome()).isEqualTo("409 in_progress");

        awaitMail("Your order is placed.");

        assertThat(paid()).isEqualTo(1290);
        assertThat(customersOfOrders()).containsExactly("customer");
        assertThat(pay(card).send().json().get("amount").asLong()).isEqualTo(1290);
    }

    @Test
    void aPaymentThatIsConfirmedLaterIsFinishedWithNoClient() {
        visit(awaitConfirmation());

        awaitMail("Your order is placed.");
        assertThat(paid()).isEqualTo(1290);
        assertThat(customersOfOrders()).containsExactly("customer");
    }

    @Test
    void aPaymentThatTheBankRefusesEndsAsCancelled() {
        visit(awaitConfirmation().replace("confirm", "refuse"));

        awaitMail("You have not been charged.");
        assertThat(pay("secure").outcome()).isEqualTo("409 duplicate");
    }

    @Test
    void aPaymentThatIsCancelledCanNoLongerBeConfirmed() {
        String bank = awaitConfirmation();
        await().until(() ->
                as("customer", "DELETE", "/status/checkout").key(key).send().status() != 409);
        awaitMail("You have not been charged.");

        visit(bank);

        assertThat(paid()).isZero();
    }

    @Test
    void thirtyCheckoutsAtOnceAllSucceed() {
        assertThat(Together.run(30, i -> pay(key + i, key, "good").outcome())).containsOnly("200");
        assertThat(customersOfOrders()).hasSize(30);
    }

    @Test
    void twoAgentsMakeOneRefundOnceAndAnotherInPart() {
        String path = "/orders/" + pay("good").send().json().get("number").asString() + "/refunds";

        assertThat(Together.run(2, i -> as("agent" + (i + 1), "POST", path)
                        .newKey()
                        .json("{\"amount\":300,\"refundedSoFar\":0}")
                        .outcome()))
                .containsExactlyInAnyOrder("200", "409");
        Call second = as("agent1", "POST", path).newKey().json("{\"amount\":500,\"refundedSoFar\":300}");
        assertThat(List.of(second.outcome(), second.outcome())).containsExactly("200", "200 replay");
        assertThat(as("agent2", "POST", path)
                        .newKey()
                        .json("{\"amount\":500,\"refundedSoFar\":800}")
                        .outcome())
                .isEqualTo("409");

        assertThat(paid()).isEqualTo(490);
    }

    @Test
    void aNightlyJobThatRunsTwiceAtOnceTriesEachCardOnce() {
        List<String> cards = IntStream.range(0, 100)
                .mapToObj(i -> (i < 30 ? "declined " : "good ") + key + i)
                .toList();
        cards.forEach(card -> sql.sql("INSERT INTO subscription (id, card, billed, paid) VALUES (?, ?, '', FALSE)")
                .params(card, card)
                .update());

        Together.run(2, i -> {
            app.bean(NightlyBilling.class).billThoseDue();
            return i;
        });

        assertThat(stripe.intents.values().stream().map(intent -> intent.card).filter(card -> card.contains(key)))
                .containsExactlyInAnyOrderElementsOf(cards);
        assertThat(sql.sql("SELECT COUNT(*) FROM subscription WHERE paid")
                        .query(Long.class)
                        .single())
                .isEqualTo(70);
    }

    @Test
    void thePageShowsTheOrderOnceItsPaymentIsConfirmed() {
        try (Browser browser = new Browser()) {
            browser.open("http://127.0.0.1:" + app.port() + "/");
            browser.type("#username", "customer");
            browser.type("#password", "customer\n");
            await().until(() -> browser.evaluate("document.title + document.readyState")
                    .asString()
                    .equals("Checkoutcomplete"));
            browser.clear("[name=item]");
            browser.type("[name=item]", key);
            browser.click("[value=secure]");
            browser.click("button");
            await().until(() -> !browser.texts("#news a").isEmpty());

            visit(browser.evaluate("document.querySelector('#news a').href").asString());

            await().until(() -> browser.texts("#news").get(0).startsWith("Paid. Your order is"));
        }
        awaitMail("Your order is placed.");
        assertThat(customersOfOrders()).containsExactly("customer");
    }
}
