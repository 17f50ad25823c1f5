package dev.onceguard.service.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.service.OnceguardApplication;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Browser;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.RedisProcess;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import redis.clients.jedis.Jedis;

/** The "Pay" part of the page, with the service on PostgreSQL. */
@Tag("full")
class PayPageTest {
    @AutoClose
    static final Database database = new Database("postgresql");

    @AutoClose
    static final RedisProcess redis = RedisProcess.durable();

    @AutoClose
    static final App service =
            App.start(OnceguardApplication.class, redis.property(), "spring.datasource.url=" + database.url());

    @AutoClose
    static final Browser browser = new Browser();

    private final LabPage page = new LabPage(browser, service);

    @BeforeEach
    void open() {
        page.open();
    }

    private static void start(String fault) {
        browser.click("[value=" + fault + "]");
        browser.click("#pay");
    }

    private void awaitVerdict(String verdict) {
        page.awaitText("#payments[aria-busy=false] article:first-child .verdict", verdict);
    }

    /** The steps and the answer of each try of the newest payment. */
    private static String story() {
        return String.join(", ", browser.texts("article:first-child .try p"));
    }

    private static long count(String table) {
        return database.count("SELECT COUNT(*) FROM " + table);
    }

    /** Where the story has "…", the client's retry and the background may come in either order. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        NONE               | true  | Charged once             | 1 | 1 | Charge ran, Save ran, 201: the receipt
        ANSWER_LOST        | true  | Charged once             | 1 | 1 | Charge ran, Save ran, The answer was cut off on its way, Whole answer replayed, 201: the receipt
        PROVIDER_TIMES_OUT | true  | Charged once             | 1 | 1 | Charge ran error, 409: it goes on…Charge looked up, Save ran…201: the receipt
        WRITE_FAILS        | true  | Charged once             | 1 | 1 | Charge ran, Save ran error, 409: it goes on…Charge replayed, Save ran…201: the receipt
        CARD_DECLINED      | true  | All undone               | 0 | 0 | Charge ran error, Reserve undone, 402: the card was declined
        CUSTOMER_LEAVES    | true  | Finished by itself       | 1 | 1 | Charge ran, Save ran error, Nobody was there for the answer, The customer closed the page, Reserve replayed, Charge replayed, Save ran, Made in the background, with no client
        ANSWER_LOST        | false | Charged again            | 2 | 2 | Charge ran, Save ran, The answer was cut off on its way, Reserve ran, Charge ran, Save ran, 201: the receipt
        PROVIDER_TIMES_OUT | false | Charged again            | 2 | 1 | Charge ran error, 504: the provider did not answer, Reserve ran, Charge ran, Save ran, 201: the receipt
        WRITE_FAILS        | false | Charged again            | 2 | 1 | Charge ran, Save ran error, 503: the order was not saved, Reserve ran, Charge ran, Save ran, 201: the receipt
        CARD_DECLINED      | false | Stock is held for nobody | 0 | 0 | Charge ran error, 402: the card was declined
        CUSTOMER_LEAVES    | false | Charged, with no order   | 1 | 0 | Charge ran, Save ran error, Nobody was there for the answer, The customer closed the page
        """)
    void eachFaultEndsWellOnlyWithTheGuard(
            String fault, boolean guarded, String verdict, int charges, int orders, String story) {
        long chargesBefore = count("stand_in_charges");
        long ordersBefore = count("orders");
        if (!guarded) {
            browser.click("#guard");
        }
        start(fault);
        awaitVerdict(verdict);

        assertThat(story()).matches("Reserve ran, " + story.replace("…", ".*"));
        assertThat(browser.texts(".ledger strong")).containsExactly("" + charges);
        assertThat(browser.texts(".settled")).hasSize(guarded ? 1 : 0);
        assertThat(List.of(count("stand_in_charges"), count("orders")))
                .containsExactly(chargesBefore + charges, ordersBefore + orders);
        page.awaitText("#orders", "" + (ordersBefore + orders));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        confirm | true  | Charged once             | 1 | The customer confirmed the payment, …Save ran, …201: the receipt
        abandon | true  | All undone               | 0 | …Charge undone, Reserve undone…
        confirm | false | Charged, with no order   | 1 | The customer confirmed the payment
        abandon | false | Stock is held for nobody | 0 | The customer abandoned the payment
        """)
    void aCardThatNeedsConfirmingWaitsForTheVisitor(
            String choice, boolean guarded, String verdict, int charges, String end) {
        if (!guarded) {
            browser.click("#guard");
        }
        start("NEEDS_CONFIRMATION");
        awaitVerdict("Waiting for you");
        String begun = "Reserve ran, Charge ran, Confirmation awaited, 202: the bank asks the customer to confirm";
        assertThat(story()).isEqualTo(begun);
        page.assertFitsAPhoneInBothLanguages("lab-confirmation-phone");

        browser.click("button." + choice);
        awaitVerdict(verdict);

        await().untilAsserted(() -> assertThat(story()).matches(begun + ", " + end.replace("…", ".*")));
        assertThat(browser.texts(".ledger strong")).containsExactly("" + charges);
    }

    @Test
    void anEnterKeyThatIsHeldDownIsOnePayment() {
        long before = count("stand_in_charges");
        browser.click("[value=NONE]");
        browser.evaluate("document.querySelector('#pay').focus()");
        browser.pressEnter(false);
        for (int repeat = 0; repeat < 5; repeat++) {
            awaitVerdict("Charged once");
            browser.pressEnter(true);
        }

        assertOnePaymentSince(before);
    }

    @Test
    void aDoubleClickIsOnePaymentEvenIfThatEndsBetweenTheClicks() {
        long before = count("stand_in_charges");
        browser.click("[value=NONE]");
        browser.doubleClick("#pay", 150);

        assertOnePaymentSince(before);
    }

    private void assertOnePaymentSince(long charges) {
        awaitVerdict("Charged once");
        assertThat(browser.texts("article")).hasSize(1);
        assertThat(count("stand_in_charges")).isEqualTo(charges + 1);
    }

    @Test
    void aDeclineWhileRedisIsDownIsAnErrorAndThenTheDecline() {
        long before = count("stand_in_charges");
        redis.kill();
        try {
            start("CARD_DECLINED");
            awaitVerdict("Ended in an error");
        } finally {
            redis.start();
        }
        assertThat(browser.texts(".try p")).containsOnly("The service cannot reach Redis or its database.");
        assertThat(browser.texts(".settled")).isEmpty();
        page.assertFitsAPhoneInBothLanguages("lab-refused-phone");

        browser.click("button.sendAgain");
        awaitVerdict("All undone");

        assertThat(browser.texts("article")).hasSize(1);
        assertThat(browser.texts(".try:last-child p"))
                .containsExactly("Reserve ran", "Charge ran error", "Reserve undone", "402: the card was declined");
        assertThat(count("stand_in_charges")).isEqualTo(before);
    }

    @Test
    void aLostAnswerEndsInAReceiptThoughRedisHasLostTheRecordToo() {
        long before = count("stand_in_charges");
        // The second try stays in the browser until Redis is empty.
        browser.evaluate("""
                void (window.fetch = ((real, posts) => async (url, init) => {
                  if (init?.method === 'POST' && ++posts === 2) await new Promise((go) => { window.go = go; });
                  return real(url, init);
                })(window.fetch.bind(window), 0))""");
        start("ANSWER_LOST");
        await().until(() -> browser.evaluate("'go' in window").asBoolean());
        redis.ask(Jedis::flushAll);
        browser.evaluate("window.go()");

        assertOnePaymentSince(before);
        assertThat(story()).endsWith("cut off on its way, Reserve ran, Charge ran, Save ran, 201: the receipt");
        assertThat(browser.texts(".ledger").get(0)).contains("Orders: 1.");
    }

    @Test
    void aStepIsDrawnWhileItsTryGoesOn() throws SQLException {
        // The lock holds the payment before its last step.
        try (Connection latch = DriverManager.getConnection(database.url());
                Statement statement = latch.createStatement()) {
            latch.setAutoCommit(false);
            statement.execute("LOCK TABLE orders IN SHARE MODE");
            start("NONE");
            await().untilAsserted(
                            () -> assertThat(story()).isEqualTo("Reserve ran, Charge ran, Waiting for the answer…"));
            page.awaitText(".ledger strong", "1");
        }
        awaitVerdict("Charged once");
    }

    @Test
    void twoPaymentsCompareInChineseOnAPhone() {
        page.switchToChineseOnAPhone();
        start("CARD_DECLINED");
        awaitVerdict("已全部撤销");
        assertThat(story()).isEqualTo("预留库存 已执行, 扣款 已执行 出错, 预留库存 已撤销, 402：银行卡被拒");

        browser.click("#guard");
        browser.click("#pay");
        awaitVerdict("库存被白白占用");
        assertThat(browser.texts(".verdict")).containsExactly("库存被白白占用", "已全部撤销");
        page.assertFitsAPhoneInBothLanguages("lab-pay-phone");
    }

    /** Its screenshot is the README's picture. */
    @Test
    void theOtherPartsRunOnThisDatabaseToo() {
        browser.click("#double");
        page.awaitTexts("#requests li", lines -> lines.size() == 2);
        browser.click("#submit");
        page.awaitText("#requests li", "Replay of order");
        start("ANSWER_LOST");
        awaitVerdict("Charged once");
        browser.click("#guard");
        browser.click("#pay");
        awaitVerdict("Charged again");
        browser.click("#start");
        page.awaitText("#stage", "Finished");
        assertThat(browser.texts("#chart > div"))
                .filteredOn(row -> row.contains("on PostgreSQL"))
                .hasSize(3)
                .allMatch(row -> row.endsWith("Second runs: 0"));
        assertThat(browser.texts("#in-process[hidden]")).hasSize(1);
        page.screenshot("lab");
    }
}
