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
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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

    private void awaitEnd() {
        page.awaitTexts("#payments[aria-busy=false]", ended -> !ended.isEmpty());
    }

    /** The steps and the answer of each try of the newest payment. */
    private static String story() {
        return String.join(", ", browser.texts("article:first-child .try p"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            NONE               | true  | 1 | Charge ran, Record ran
            ANSWER_LOST        | true  | 1 | Charge ran, Record ran, No whole answer arrived, Whole answer replayed
            PROVIDER_TIMES_OUT | true  | 1 | Charge ran error, 504: the provider did not answer, Charge looked up, Record ran
            WRITE_FAILS        | true  | 1 | Charge ran, Record ran error, 503: the charge was not recorded, Charge replayed, Record ran
            ANSWER_LOST        | false | 2 | Charge ran, Record ran, No whole answer arrived, Charge ran, Record ran
            PROVIDER_TIMES_OUT | false | 2 | Charge ran error, 504: the provider did not answer, Charge ran, Record ran
            WRITE_FAILS        | false | 2 | Charge ran, Record ran error, 503: the charge was not recorded, Charge ran, Record ran
            """)
    void aFaultChargesTwiceOnlyWithNoGuard(String fault, boolean guarded, int charges, String story) {
        long before = database.count("SELECT COUNT(*) FROM stand_in_charges");
        if (!guarded) {
            browser.click("#guard");
        }
        start(fault);
        awaitEnd();

        assertThat(story()).isEqualTo(story + ", 201: the receipt arrived");
        assertThat(browser.texts(".ledger strong")).containsExactly("" + charges);
        assertThat(browser.texts(".verdict")).containsExactly(guarded ? "Charged once" : "Charged again");
        assertThat(database.count("SELECT COUNT(*) FROM stand_in_charges")).isEqualTo(before + charges);
    }

    @Test
    void aDoubleClickIsOnePaymentEvenIfThatEndsBetweenTheClicks() {
        start("NONE");
        awaitEnd();
        page.reload();
        long before = database.count("SELECT COUNT(*) FROM stand_in_charges");
        browser.click("[value=NONE]");
        browser.evaluate(
                "[0, 120, 250, 450].map(delay => setTimeout(() => document.querySelector('#pay').click(), delay))");
        browser.evaluate("setTimeout(() => document.body.classList.add('clicked'), 451)");
        page.awaitTexts(".clicked #payments[aria-busy=false]", ended -> !ended.isEmpty());

        assertThat(browser.texts(".settled .verdict")).containsExactly("Charged once");
        assertThat(database.count("SELECT COUNT(*) FROM stand_in_charges")).isEqualTo(before + 1);
    }

    @Test
    void anUnknownOutcomeLooksLikeOneAndCanBeSentAgain() {
        redis.kill();
        try {
            start("ANSWER_LOST");
            awaitEnd();
        } finally {
            redis.start();
        }
        assertThat(browser.texts(".unknown .verdict")).containsExactly("Outcome unknown");
        page.assertFitsAPhoneInBothLanguages("lab-unknown-phone");

        browser.click(".unknown button");
        page.awaitText(".settled .verdict", "Charged once");
        assertThat(browser.texts("article")).hasSize(1);
    }

    @Test
    void aStepIsDrawnWhileItsTryGoesOn() throws SQLException {
        // The lock holds the payment between its two steps.
        try (Connection latch = DriverManager.getConnection(database.url());
                Statement statement = latch.createStatement()) {
            latch.setAutoCommit(false);
            statement.execute("LOCK TABLE lab_payments");
            start("NONE");
            await().untilAsserted(() -> assertThat(story()).isEqualTo("Charge ran, Waiting for the answer…"));
            page.awaitText(".ledger strong", "1");
        }
        awaitEnd();
        assertThat(story()).isEqualTo("Charge ran, Record ran, 201: the receipt arrived");
    }

    @Test
    void twoPaymentsCompareInChineseOnAPhone() {
        page.switchToChineseOnAPhone();
        start("WRITE_FAILS");
        awaitEnd();
        assertThat(story()).isEqualTo("扣款 已执行, 记账 已执行 出错, 503：扣款未能记账, 扣款 已重放, 记账 已执行, 201：已收到回执");

        browser.click("#guard");
        browser.click("#pay");
        awaitEnd();
        assertThat(browser.texts(".verdict")).containsExactly("重复扣款", "只扣款一次");
        page.assertFitsAPhoneInBothLanguages("lab-pay-phone");
    }

    @Test
    void theOtherPartsRunOnThisDatabaseToo() {
        browser.click("#submit");
        page.awaitText("#requests li", "New order");
        browser.click("#start");
        page.awaitText("#stage", "Finished");
        assertThat(browser.texts("#chart > div"))
                .filteredOn(row -> row.contains("on PostgreSQL"))
                .hasSize(3)
                .allMatch(row -> row.endsWith("Second runs: 0"));
        assertThat(browser.texts("#in-process[hidden]")).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        CUSTOMER_LEAVES | Finished by itself | Charged, with no order   | Reserve replayed, Charge replayed, Record ran, Made in the background, with no client
        CARD_DECLINED   | All undone         | Stock is held for nobody | Reserve ran, Charge ran error, Reserve undone, 402: the card was declined
        """)
    void aCheckoutEndsByItselfBesideATwinThatIsLeftHalfway(String fault, String guarded, String twin, String end) {
        start(fault);
        awaitEnd();

        assertThat(browser.texts(".verdict")).containsExactly(guarded, twin);
        assertThat(story()).endsWith(end);
        page.screenshot("lab-" + fault);
        page.assertFitsAPhoneInBothLanguages("lab-checkout-phone");
    }
}
