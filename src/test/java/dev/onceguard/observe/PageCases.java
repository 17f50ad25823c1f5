package dev.onceguard.observe;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.store.Digest;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Browser;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.ReactiveServer;
import dev.onceguard.testing.RedisProcess;
import java.time.Duration;
import java.util.Base64;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.http.HttpHeaders;

/** The operator's page in Chromium: under Spring MVC on Redis and behind a prefix, and under WebFlux on PostgreSQL with encryption. */
@Tag("full")
@ExtendWith(OutputCaptureExtension.class)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ParameterizedClass
@ValueSource(strings = {"mvc", "webflux"})
abstract class PageCases {
    static final String ENTER = "\uE007";
    static final String MARKUP = "<img src=x onerror=alert(1)>";

    @AutoClose
    final Browser browser = new Browser();

    @Parameter
    String stack;

    RedisProcess redis;
    Database database;
    App app;
    String path;

    @BeforeParameterizedClassInvocation
    void logIn() {
        redis = new RedisProcess();
        database = new Database(stack.equals("mvc") ? "h2" : "postgresql");
        app = stack.equals("mvc")
                ? OnCallApp.start(
                        new String[] {redis.property()},
                        "server.servlet.context-path=/shop",
                        "management.endpoints.web.path-mapping.onceguard=keys")
                : OnCallApp.start(
                        database.with("onceguard.encryption.keys="
                                + Base64.getEncoder()
                                        .encodeToString(Digest.of("a key")
                                                .text()
                                                .repeat(2)
                                                .substring(0, 32)
                                                .getBytes(UTF_8))),
                        ReactiveServer.properties("netty"));
        path = stack.equals("mvc") ? "/shop/actuator/keys" : "/actuator/onceguard";
        visit("");
        browser.type("[name=username]", "olga");
        browser.type("[name=password]", "secret" + ENTER);
        awaitText("#status", "Not settled");
    }

    @AfterParameterizedClassInvocation
    void stop() {
        app.close();
        redis.close();
        database.close();
    }

    void visit(String query) {
        browser.width(1100);
        browser.open("http://127.0.0.1:" + app.port() + path + query);
    }

    void awaitText(String selector, String part) {
        await().pollInterval(Duration.ofMillis(30))
                .untilAsserted(() ->
                        assertThat(String.join("|", browser.texts(selector))).contains(part));
    }

    void press(String selector) {
        browser.type(selector, ENTER);
    }

    OnCallApp.Desk desk() {
        return app.bean(OnCallApp.Desk.class);
    }

    Call call(String method, String rest) {
        return Call.to(app.port(), method, path + rest)
                .header("Authorization", "Basic " + HttpHeaders.encodeBasicAuth("olga", "secret", UTF_8));
    }
}
