package dev.onceguard.service.lab;

import static dev.onceguard.service.lab.LabPage.ENTER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.service.OnceguardApplication;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Browser;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.SharedRedis;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;

/** The "Race" part of the page. */
@Tag("full")
class RacePageTest {
    @AutoClose
    static final App service = App.start(OnceguardApplication.class, SharedRedis.property());

    @AutoClose
    static final Browser browser = new Browser();

    private final LabPage page = new LabPage(browser, service);

    @BeforeEach
    void open() {
        page.open();
    }

    private void size(int tokens, int requests, int threads, int workMillis) {
        page.fill("[name=tokens]", "" + tokens);
        page.fill("[name=requests]", "" + requests);
        page.fill("[name=threads]", "" + threads);
        page.fill("[name=workMillis]", "" + workMillis);
    }

    private static void only(String... strategies) {
        browser.evaluate("document.querySelectorAll('[name=strategy]').forEach(box => box.checked = false)");
        for (String strategy : strategies) {
            browser.click("[value=" + strategy + "]");
        }
    }

    private static String quickRace() {
        return service.get("/idempotent/testInterface2?workMillis=0").outcome();
    }

    @Test
    void theChartSaysWhereEachRanAndHowFarItHolds() {
        browser.click("#start");
        page.awaitText("#stage", "Finished");

        List<String> rows = browser.texts("#chart > div");
        assertThat(rows).hasSize(8);
        assertThat(rows.get(0)).contains("unguarded on Redis", "Does not hold at all");
        assertThat(rows.subList(1, 8)).allMatch(row -> row.endsWith("Second runs: 0"));
        assertThat(rows.get(4)).contains("lua on Redis", "Holds across instances");
        assertThat(rows.get(7)).contains("check-then-insert on in-process H2", "Holds on one instance only");
        assertThat(browser.texts("#in-process:not([hidden])")).hasSize(1);
        assertThat(browser.texts("rect")).hasSize(8 * 800);
        assertThat(browser.texts(".axis")).hasSize(8).allMatch(axis -> axis.matches("0 ms.+ ms.+ ms"));

        page.switchToChineseOnAPhone();
        assertThat(browser.texts("#chart > div").get(7)).contains("运行于进程内 H2", "仅单实例有效", "重复执行：0 次");
        page.assertFitsAPhoneInBothLanguages("lab-race-phone");
    }

    @Test
    void aLongRaceIsAnnouncedAndStopFreesTheService() {
        size(100, 800, 1, 300);
        page.awaitText("#estimate", "4 minutes");
        browser.click("#start");
        await().until(LabCalls::workIsRunning);

        browser.click("#stop");
        page.awaitText("#stage", "Stopped");
        assertThat(quickRace()).isEqualTo("200");
    }

    @Test
    void leavingThePageFreesTheService() {
        // This is 30 seconds of work, so a race that was left to end by itself would run all three tokens.
        size(3, 3, 1, 10_000);
        only("row-lock");
        browser.click("#start");
        await().until(LabCalls::workIsRunning);

        page.reload();
        await().until(() -> {
            assertThat(service.bean(JdbcClient.class)
                            .sql("SELECT token FROM lab_tokens WHERE used")
                            .query()
                            .singleColumn())
                    .hasSizeLessThan(3);
            return quickRace().equals("200");
        });
    }

    @Test
    void aStrategyThatCannotFitIsKnownBeforeAndSkipped() {
        size(128, 128, 128, 250);
        only("business-lock");
        page.awaitText("#race-error", "over 30 seconds for each chosen strategy");
        browser.click("[value=lua]");
        page.awaitText("#estimate", "Will be skipped, as the work would take over 30 seconds: business-lock.");

        browser.click("#start");
        page.awaitText("#stage", "Finished");
        assertThat(browser.texts("#chart > div"))
                .satisfiesExactly(
                        skipped -> assertThat(skipped).contains("business-lock", "Skipped"),
                        ran -> assertThat(ran).contains("lua", "Second runs: 0"));
        assertThat(browser.texts("#race-error")).containsExactly("");
    }

    @Test
    void aTimelineThatIsPartlyDrawnFillsItsAxesAndGivesTheTrueTotals() {
        size(1000, 10_000, 32, 1);
        only("lua");
        browser.click("#start");
        page.awaitText("#stage", "Finished");
        assertThat(browser.texts("figcaption").get(0))
                .contains("1,000 tokens, 10,000 requests", "Only the first 1,000 requests are drawn");
        assertThat(browser.evaluate("""
                (picture => {
                  const axes = picture.viewBox.baseVal;
                  const marks = [...picture.querySelectorAll('rect')].map(mark => mark.getBBox());
                  return Math.min(
                    Math.max(...marks.map(mark => mark.x + mark.width)) / axes.width,
                    Math.max(...marks.map(mark => mark.y + mark.height)) / axes.height);
                })(document.querySelector('#timelines svg'))""").asDouble()).isGreaterThan(0.8);
    }

    @Test
    void anotherVisitorsRaceIsNamed() {
        CompletableFuture<Reply> other = service.get(
                        "/idempotent/testInterface2?tokens=3&threads=1&workMillis=10000&race=5")
                .start();
        await().until(LabCalls::workIsRunning);
        browser.click("#start");
        page.awaitText("#race-error", "Another race is running");

        Call.to(service.port(), "DELETE", "/lab/races/5").send();
        assertThat(other.join().outcome()).isEqualTo("503 race_stopped");
    }

    @Test
    void aBadSizeIsExplainedInThePagesOwnWords() {
        page.switchToChineseOnAPhone();
        size(100, 50, 32, 1);
        browser.click("#start");
        page.awaitText("#race-error", "请求数必须是整数，不小于 Token 数");

        size(100, 800, 32, 10_001);
        browser.type("[name=workMillis]", ENTER);
        page.awaitText("#race-error", "业务耗时（毫秒）必须是 0 到 10,000 之间的整数。");
        assertThat(browser.texts("#stage")).containsExactly("");
    }
}
