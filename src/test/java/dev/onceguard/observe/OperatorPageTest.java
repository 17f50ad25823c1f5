package dev.onceguard.observe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.record.Ownership;
import dev.onceguard.record.Submission;
import dev.onceguard.steps.StoredOperation;
import dev.onceguard.store.Digest;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Ports;
import dev.onceguard.testing.Together;
import dev.onceguard.web.GuardedApp;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.system.CapturedOutput;

/** The page itself, and one operation on it. */
class OperatorPageTest extends PageCases {
    @Test
    void onlyABrowserGetsThePageAndAPostNeedsItsToken() {
        assertThat(Stream.of("*/*", "application/json", "text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2")
                        .map(accept -> call("GET", "?type=none")
                                .header("Accept", accept)
                                .send()
                                .text()))
                .containsOnly("{\"inDoubt\":[]}");
        assertThat(call("GET", "").header("Accept", "text/html").send().header("Content-Type"))
                .startsWith("text/html");
        assertThat(call("POST", "").json("{}").send().status()).isIn(401, 403);
        assertThat(Stream.of("/index.html", "/none.js")
                        .map(asset -> call("GET", asset).outcome()))
                .containsOnly("404");
    }

    @Test
    void aStepIsSettledByKeyboardAndItsSlipsAreRefused(CapturedOutput log) {
        String key = MARKUP + "&key=";
        assertThatThrownBy(() -> desk().paying(key, MARKUP)).isInstanceOf(UncheckedIOException.class);
        visit("?type=paying");
        awaitText("#status", "Not settled: 1,");

        press("#person li button");
        awaitText(".timeline h4", MARKUP + " in doubt");
        assertThat(browser.texts("dialog dd"))
                .contains(key, "java.io.UncheckedIOException", "java.net.SocketTimeoutException");
        assertThat(browser.texts(".timeline code"))
                .containsExactly(Submission.ofKey("paying", key, "", Digest.NONE)
                        .step(MARKUP)
                        .derivedKey());
        assertThat(browser.texts("img")).isEmpty();
        assertThat(browser.texts("dialog .actions button"))
                .containsExactly("It took effect", "It had no effect", "Close with steps unsettled");
        press(".close_unsettled");
        press("#confirm");
        assertThat(browser.evaluate("document.activeElement.id").asString()).isEqualTo("sure");
        press("dialog [data-text=cancel]");
        awaitText(".timeline", "It took effect");
        press(".timeline button.done");
        awaitText(".will", "does not run again");
        press("#confirm");
        awaitText("dialog .problem", "That step has a result");
        browser.type("#result", "{id: 1}");
        press("#confirm");
        awaitText("dialog .problem", "not JSON");
        browser.clear("#result");
        browser.type("#result", "{\"id\": \"ch_1\", \"amount\": 9007199254740993}");
        press("#confirm");
        awaitText(".timeline h4", MARKUP + " done");

        assertThat(desk().paying(key, MARKUP)).isEqualTo(new OnCallApp.Charge("ch_1", 9007199254740993L));
        assertThat(log.getAll()).contains("An operator (olga) resolved");

        press("[data-text=back]");
        browser.type("[name=key]", key + ENTER);
        awaitText("dialog[open] .actions", "Erase stored data");
        press(".erase");
        press("#confirm");
        awaitText(".news", "carried out");
        assertThatThrownBy(() -> desk().paying(key, MARKUP)).hasMessage(RefusalCode.DUPLICATE.description());
    }

    @Test
    void whatEndsByItselfIsApartAndCanBeUndoneInChineseOnAPhone() {
        assertThatThrownBy(() -> desk().finishing("k".repeat(255), "secret card"))
                .isInstanceOf(IdempotencyException.class);
        visit("?type=finishing");
        awaitText("#status", "Not settled");
        assertThat(browser.texts("section h2")).containsExactly("Needs a person (0)", "Will end by itself (1)");
        browser.screenshot(Path.of("target", "operator-list.png"));
        browser.width(360);
        browser.click("#language");
        assertThat(browser.evaluate("document.documentElement.scrollWidth").asInt())
                .isLessThanOrEqualTo(360);

        browser.click("#background li button");
        awaitText("dialog .actions", "立即继续撤销已人工处理，关闭");
        assertThat(browser.texts("dialog dt")).contains("下次执行", "截止时间");
        assertThat(browser.texts("body").get(0)).doesNotContain("secret");
        assertThat(browser.evaluate("operation.scrollWidth <= operation.clientWidth")
                        .asBoolean())
                .isTrue();
        browser.screenshot(Path.of("target", "operator-phone.png"));
        press(".undo");
        press("#confirm");

        awaitText("#background .badge", "撤销中");
    }

    @Test
    void tenThousandEntriesComeOldestFirstWithProgressAndCanBeFilteredByCaller() {
        Together.run(10, thread -> {
            IntStream.range(1000 * thread, 1000 * thread + 1000)
                    .forEach(i -> StoredOperation.plant(
                            app,
                            Submission.ofKey("many", "key " + i, "user " + i, Digest.NONE),
                            1000L * i,
                            Ownership::doubted));
            return thread;
        });
        visit("?type=many");
        browser.evaluate(
                "new MutationObserver(() => window.told = (window.told ?? '') + document.getElementById('status').textContent).observe(document.getElementById('status'), {childList: true})");
        press("#search");

        awaitText("#status", "Not settled: 10,000");
        assertThat(browser.evaluate("window.told").asString()).containsPattern("About [1-9][\\d,]+ records seen");
        assertThat(browser.texts("#person code")).hasSize(100).startsWith("key 0", "key 1");
        press(".more");
        assertThat(browser.evaluate("document.activeElement.textContent").asString())
                .endsWith("key 100");
        browser.type("[name=caller]", " User 7654" + ENTER);
        awaitText("#status", "Not settled: 1,");
        press("#person li button");
        awaitText("dialog[open] .actions", "Let it run again");
        press(".rerun");
        press("#confirm");
        awaitText("#person", "Needs a person (0)");
    }

    @Test
    void withTheStoreDownItSaysSoAndShowsNoEmptyList() {
        Consumer<String> signal = stack.equals("mvc")
                ? name -> {
                    if (name.equals("STOP")) {
                        redis.kill();
                    } else {
                        redis.start();
                    }
                }
                : database::signal;
        signal.accept("STOP");
        try {
            visit("");

            awaitText("#problem", "The store is down");
            assertThat(browser.texts("section:not([hidden])")).isEmpty();
        } finally {
            signal.accept("CONT");
        }
        await().until(() -> call("GET", "?type=none").outcome(), "200"::equals);
    }

    @Test
    void byDefaultItOffersNoAction() {
        try (App plain = App.start(
                GuardedApp.class,
                "onceguard.store=memory",
                "management.endpoints.web.exposure.include=onceguard",
                "management.server.port=" + Ports.free())) {
            Job.create().at(plain, "/charge").header("Script", "timeout").send();
            browser.open("http://localhost:" + plain.context().getEnvironment().getProperty("management.server.port")
                    + "/actuator/onceguard");
            awaitText("#person", "(1)");

            press("#person li button");

            awaitText("dialog", "read-only");
            assertThat(browser.texts(".actions button")).isEmpty();
        }
    }
}
