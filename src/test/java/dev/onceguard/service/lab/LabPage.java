package dev.onceguard.service.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.Browser;
import dev.onceguard.testing.Server;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;

/** The lab's page as a visitor meets it. Screenshots go to {@code target}. */
record LabPage(Browser browser, Server service) {
    static final String ENTER = "\uE007";

    private static final int PHONE = 360;

    /** A new visit, in English on a wide screen. */
    void open() {
        browser.block();
        browser.width(1100);
        reload();
        if (!browser.evaluate("document.documentElement.lang").asString().equals("en")) {
            browser.click("#language");
        }
    }

    void reload() {
        browser.open("http://127.0.0.1:" + service.port());
    }

    void switchToChineseOnAPhone() {
        browser.width(PHONE);
        browser.click("#language");
    }

    void fill(String selector, String keys) {
        browser.clear(selector);
        browser.type(selector, keys);
    }

    List<String> awaitTexts(String selector, Predicate<List<String>> condition) {
        return await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(40))
                .until(() -> browser.texts(selector), condition);
    }

    void awaitText(String selector, String part) {
        awaitTexts(selector, texts -> !texts.isEmpty() && texts.get(0).contains(part));
    }

    /** Leaves the language as it was. */
    void assertFitsAPhoneInBothLanguages(String screenshot) {
        browser.width(PHONE);
        for (int language = 0; language < 2; language++) {
            browser.click("#language");
            assertThat(browser.evaluate("document.documentElement.scrollWidth").asInt())
                    .isLessThanOrEqualTo(PHONE);
            assertThat(browser.evaluate(
                                    "[...document.querySelectorAll('article, .ledger')].some(box => box.scrollWidth > box.clientWidth)")
                            .asBoolean())
                    .as("a box overflows")
                    .isFalse();
        }
        screenshot(screenshot);
    }

    void screenshot(String name) {
        browser.screenshot(Path.of("target", name + ".png"));
    }
}
