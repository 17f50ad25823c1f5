package dev.onceguard.service.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.service.OnceguardApplication;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Browser;
import dev.onceguard.testing.SharedRedis;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Leaves its screenshots in target. */
@Tag("full")
class PageTest {
    private static final String ENTER = "\uE007";

    @AutoClose
    private final App service = App.start(OnceguardApplication.class, SharedRedis.property());

    @AutoClose
    private final Browser browser = new Browser();

    private List<String> requests(int count) {
        return await().until(() -> browser.texts("#requests li"), lines -> lines.size() == count);
    }

    private void newToken() {
        List<String> old = browser.texts("#token");
        browser.type("#get-token", ENTER);
        await().until(() -> !browser.texts("#token").equals(old));
    }

    @Test
    void bothHalvesWork() {
        browser.width(1100);
        browser.open("http://127.0.0.1:" + service.port());
        browser.click("#submit");
        assertThat(requests(1).get(0)).contains("400 key_missing", "orders: 0");

        newToken();
        browser.click("#double");
        assertThat(requests(3).subList(0, 2))
                .anyMatch(line -> line.matches("201 +not a replay.*orders: 1.*"))
                .anyMatch(line -> line.startsWith("409 in_progress"));
        browser.type("#submit", ENTER);
        assertThat(requests(4).get(0)).matches("201 +replay.*orders: 1.*");

        newToken();

        browser.click("#fail");
        assertThat(requests(6).subList(0, 2))
                .satisfiesExactly(
                        retry -> assertThat(retry).contains("201", "orders: 2"),
                        failure -> assertThat(failure).contains("500", "orders: 1"));

        browser.click("#start");
        await().atMost(Duration.ofMinutes(1))
                .until(() -> browser.texts("#stage").contains("Finished"));
        assertThat(browser.texts("#chart > div"))
                .hasSize(8)
                .filteredOn(row -> !row.startsWith("unguarded"))
                .allMatch(row -> row.endsWith("ms0 second runs"));
        assertThat(browser.texts("rect")).hasSize(8 * 800);
        assertThat(browser.texts("#strategies label"))
                .filteredOn(label -> label.contains("one instance only"))
                .extracting(label -> label.trim().replaceFirst("[A-Z].*", ""))
                .containsExactly("synchronized", "check-then-insert");
        browser.screenshot(Path.of("target/lab.png"));

        browser.width(360);
        browser.click("#language");
        browser.click("#submit");
        assertThat(requests(7).get(0)).contains("重放");
        assertThat(browser.evaluate("document.documentElement.scrollWidth").asInt())
                .isLessThanOrEqualTo(360);
        browser.screenshot(Path.of("target/lab-phone.png"));

        newToken();
        browser.type("#item", "<b id=typed>x</b>");
        browser.click("#submit");
        assertThat(requests(8).get(0)).contains("<b id=typed>x</b>");
        assertThat(browser.texts("#typed")).isEmpty();

        browser.evaluate("document.querySelector('[name=tokens]').value = ''");
        browser.type("[name=tokens]", "900" + ENTER);
        await().until(() -> browser.texts("#race-error").get(0).contains("at least tokens"));
        service.close();
        browser.click("#get-token");
        await().until(() -> browser.texts("#try-error").get(0).contains("服务没有响应"));
    }
}
