package dev.onceguard.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import lombok.SneakyThrows;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Headless Chromium, through ChromeDriver's WebDriver protocol. */
public final class Browser implements AutoCloseable {
    private final int port = Ports.free();
    private final Process driver;
    private final String session;

    @SneakyThrows
    public Browser() {
        driver = new ProcessBuilder(Programs.onPath("chromedriver").toString(), "--port=" + port)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        await().atMost(Patience.START)
                .ignoreExceptions()
                .until(() -> Call.to(port, "GET", "/status").send().status() == 200);
        String flags =
                "--headless --lang=en --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --disable-dev-shm-usage"
                        + (Programs.isRoot() ? " --no-sandbox" : "");
        Map<String, Object> options =
                Map.of("binary", Programs.onPath("chromium").toString(), "args", flags.split(" "));
        session = "/session/"
                + post("/session", Map.of("capabilities", Map.of("alwaysMatch", Map.of("goog:chromeOptions", options))))
                        .get("sessionId")
                        .asString();
    }

    private JsonNode post(String path, Object body) {
        // The first of these starts the browser.
        Reply reply = Call.to(port, "POST", path)
                .timeout(Patience.START)
                .json(JsonMapper.shared().writeValueAsString(body))
                .send();
        assertThat(reply.status()).as(reply::text).isEqualTo(200);
        return reply.json().get("value");
    }

    private String element(String selector) {
        return session + "/element/"
                + post(session + "/element", Map.of("using", "css selector", "value", selector))
                        .values()
                        .iterator()
                        .next()
                        .asString();
    }

    private JsonNode devTools(String command, Map<String, Object> parameters) {
        return post(session + "/goog/cdp/execute", Map.of("cmd", command, "params", parameters));
    }

    public void open(String url) {
        post(session + "/url", Map.of("url", url));
    }

    public void width(int pixels) {
        devTools(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", pixels, "height", 900, "deviceScaleFactor", 1, "mobile", false));
    }

    /** Makes the requests whose URLs match these patterns fail, and lets all others through. */
    public void block(String... patterns) {
        devTools("Network.enable", Map.of());
        devTools("Network.setBlockedURLs", Map.of("urls", patterns));
    }

    public void click(String selector) {
        post(element(selector) + "/click", Map.of());
    }

    public void doubleClick(String selector, int millisBetween) {
        Map<String, Object> down = Map.of("type", "pointerDown", "button", 0);
        Map<String, Object> up = Map.of("type", "pointerUp", "button", 0);
        evaluate("document.querySelector('" + selector + "').scrollIntoView()");
        Object origin = post(session + "/element", Map.of("using", "css selector", "value", selector));
        List<Map<String, Object>> moves = List.of(
                Map.of("type", "pointerMove", "origin", origin, "x", 0, "y", 0),
                down,
                up,
                Map.of("type", "pause", "duration", millisBetween),
                down,
                up);
        post(
                session + "/actions",
                Map.of("actions", List.of(Map.of("type", "pointer", "id", "mouse", "actions", moves))));
    }

    /** As a keyboard sends it: once, and then as repeats for as long as it is held. */
    public void pressEnter(boolean repeat) {
        devTools(
                "Input.dispatchKeyEvent",
                Map.of(
                        "type",
                        "keyDown",
                        "key",
                        "Enter",
                        "text",
                        "\r",
                        "windowsVirtualKeyCode",
                        13,
                        "autoRepeat",
                        repeat));
    }

    public void type(String selector, String keys) {
        post(element(selector) + "/value", Map.of("text", keys));
    }

    public void clear(String selector) {
        post(element(selector) + "/clear", Map.of());
    }

    public JsonNode evaluate(String expression) {
        return post(session + "/execute/sync", Map.of("script", "return " + expression, "args", List.of()));
    }

    public List<String> texts(String selector) {
        return evaluate("[...document.querySelectorAll('" + selector + "')].map(node => node.textContent)")
                .valueStream()
                .map(JsonNode::asString)
                .toList();
    }

    @SneakyThrows
    public void screenshot(Path file) {
        Files.write(
                file,
                Base64.getDecoder()
                        .decode(devTools("Page.captureScreenshot", Map.of("captureBeyondViewport", true))
                                .get("data")
                                .asString()));
    }

    @Override
    public void close() {
        Call.to(port, "DELETE", session).send();
        driver.destroy();
    }
}
