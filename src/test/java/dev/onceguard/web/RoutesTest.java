package dev.onceguard.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Idempotent;
import dev.onceguard.autoconfigure.OnceguardAutoConfiguration;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Reply;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import tools.jackson.databind.JsonNode;

@ExtendWith(OutputCaptureExtension.class)
class RoutesTest {
    private static App app;
    private static String startUp;

    @BeforeAll
    static void start(CapturedOutput output) {
        app = App.start(
                RoutesApp.class,
                "onceguard.store=memory",
                "springdoc.api-docs.enabled=true",
                "logging.level.dev.onceguard=INFO",
                "onceguard.key-headers=X-Idempotency-Key,Idempotency-Key",
                "onceguard.routes[0].type=api",
                "onceguard.routes[0].paths=/api/**",
                "onceguard.routes[0].exclude=/api/login,/api/orders/draft,/api/events,/api/sealed,/api/functional",
                "onceguard.routes[1].type=old",
                "onceguard.routes[1].paths=/old/**,/api/orders/*",
                "onceguard.routes[1].methods=put",
                "onceguard.routes[1].required=false",
                "onceguard.routes[1].on-duplicate=reject",
                "onceguard.routes[1].no-retry-for=java.net.SocketTimeoutException",
                "onceguard.routes[3].type=read",
                "onceguard.routes[3].paths=/OLD/**",
                "onceguard.routes[3].methods=GET",
                "onceguard.routes[2].type=none",
                "onceguard.routes[2].paths=/nowhere/**");
        startUp = output.getAll();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    private final Job job = Job.create();

    @ParameterizedTest
    @CsvSource({
        "POST, /api/orders/1, 200 replay, 1",
        "PATCH, /api/orders/1, 200 replay, 1",
        "POST, /api/orders;a=b/1, 200 replay, 1",
        "POST, /%61pi/orders/1, 200 replay, 1",
        "POST, /api/forward, 200 replay, 1",
        "GET, /api/orders/1, 200, 2",
        "DELETE, /api/orders/1, 200, 2",
        "POST, /api/login, 200, 2",
        "POST, /api/orders/draft, 200, 2",
        "POST, /outside, 200, 2",
        "PUT, /api/orders/1, 409 duplicate, 1",
        "PUT, /old/orders, 409 duplicate, 1",
        "POST, /api/refunds, 200 replay, 1",
        "PUT, /api/refunds, 200, 2",
        "POST, /api/refunds/own, 409 duplicate, 1",
        "POST, /api/events, 200, 2",
        "POST, /api/sealed, 200, 2",
        "POST, /api/functional, 200, 2"
    })
    void aRequestIsGuardedByWhatFitsItFirst(String method, String path, String repeat, int runs) {
        Call call = Call.to(app.port(), method, path).header("Job", job.id).header("X-Idempotency-Key", job.id);
        assertThat(call.outcome()).isEqualTo("200");
        assertThat(call.outcome()).isEqualTo(repeat);
        assertThat(job.runs()).isEqualTo(runs);
    }

    @Test
    void aHeadIsNoWayAroundARuleForGet() {
        Call head = Call.to(app.port(), "HEAD", "/old/orders").header("Job", job.id);
        assertThat(List.of(head.send().status(), head.key(job.id).send().status()))
                .containsExactly(400, 405);
        assertThat(job.runs()).isZero();
    }

    @Test
    void aPrivateBinderStillHasItsFields() {
        assertThat(app.post("/bound?admin=true").send().text()).isEqualTo("false");
    }

    @Idempotent(value = "typo", key = "#id +")
    @RestController
    static class Typo {
        @PostMapping("/typo")
        void pay() {}
    }

    @Test
    void aWrongKeyOnAClassStopsStartUp() {
        runner().withBean(Typo.class)
                .withBean(RequestMappingHandlerMapping.class)
                .run(context -> assertThat(context).getFailure().hasMessageContaining("no SpEL expression"));
    }

    @Test
    void aControllerThatMissedItsProxyStopsStartUp() {
        runner().withBean(RequestMappingHandlerMapping.class)
                .withPropertyValues("onceguard.routes[0].type=api", "onceguard.routes[0].paths=/outside")
                .withInitializer(context -> context.getBeanFactory().registerSingleton("early", new RoutesApp.Api()))
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContaining("Api.any, which it cannot guard: its controller is no bean"));
    }

    @Test
    void aClassWinsOverARule() {
        assertThat(job.at(app, "/api/orders/1").outcome()).isEqualTo("200");
        assertThat(job.at(app, "/api/orders/2").outcome()).as("the same type").isEqualTo("422 key_reused");
        assertThat(job.at(app, "/api/refunds").outcome()).as("another type").isEqualTo("200");
    }

    @Test
    void validationComesBeforeARulesClaim() {
        assertThat(job.at(app, "/api/valid").json("{\"amount\":0}").outcome()).isEqualTo("400");
        assertThat(job.at(app, "/api/valid").json("{\"amount\":1}").outcome()).isEqualTo("200");
        assertThat(job.at(app, "/api/valid").json("{\"amount\":0}").outcome()).isEqualTo("400");
    }

    @Test
    void aRuleHasTheAnnotationsAttributes() {
        Call call = Call.to(app.port(), "PUT", "/old/orders").header("Job", job.id);
        assertThat(call.key(job.id).header("Script", "timeout").outcome()).isEqualTo("500");
        assertThat(call.key(job.id).outcome()).isEqualTo("409 outcome_unknown");
        assertThat(call.outcome()).isEqualTo("200");
        assertThat(app.bean(MeterRegistry.class)
                        .counter("onceguard.requests", "type", "old", "outcome", "unguarded")
                        .count())
                .isOne();
    }

    @Test
    void aKeyTravelsInAnyOfItsHeaders() {
        Call call = job.withoutKey(app, "/api/orders/1");
        assertThat(call.send().json().get("detail").asString()).endsWith("required. (X-Idempotency-Key)");
        assertThat(call.header("Accept-Language", "zh")
                        .send()
                        .json()
                        .get("detail")
                        .asString())
                .contains("X-Idempotency-Key")
                .doesNotContain("required");
        assertThat(call.key(job.id).outcome()).isEqualTo("200");
        assertThat(call.header("x-idempotency-key", job.id).outcome()).isEqualTo("200 replay");
        assertThat(call.key("other").header("X-Idempotency-Key", job.id).outcome())
                .as("the first header wins")
                .isEqualTo("200 replay");
    }

    @Test
    void startUpSaysWhatIsGuarded() {
        assertThat(startUp)
                .contains("onceguard.routes[0] guards 3 handlers as api")
                .contains("RoutesApp$Refunds guards 1 handler as refund")
                .contains("onceguard.routes[2] guards no handler")
                .doesNotContain("/api/read");
    }

    @Test
    void openApiDescribesWhatARuleGuards() {
        Reply description = Call.to(app.port(), "GET", "/v3/api-docs").send();
        JsonNode paths = description.json().get("paths");
        assertThat(paths.get("/api/orders/{id}").get("post").toString()).contains("X-Idempotency-Key", "key_reused");
        assertThat(paths.get("/api/refunds").get("patch").toString()).contains("X-Idempotency-Key");
        assertThat(paths.get("/api/orders/{id}").get("get").toString()).doesNotContain("Idempotency");
        assertThat(paths.get("/api/login").toString()).doesNotContain("Idempotency");
        assertThat(description.text()).doesNotContain("x-onceguard");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "type=a b",
                "paths=",
                "paths=api",
                "paths=/**/a/**",
                "exclude=/{",
                "methods=POSTT",
                "wait-for=soon",
                "retention=0s",
                "replay-for=200",
                "no-retry-for=java.lang.String",
                "on-crash=maybe",
                "key=#id",
                "requierd=false"
            })
    void aWrongRuleStopsStartUpAndNamesTheProperty(String property) {
        runner().withPropertyValues(
                        "onceguard.routes[0].type=api",
                        "onceguard.routes[0].paths=/api/**",
                        "onceguard.routes[0]." + property)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasStackTraceContaining("onceguard.routes[0]." + property.split("=", 2)[0]));
    }

    @Idempotent("service")
    static class NoController {}

    @Test
    void theAnnotationOnAClassThatIsNoControllerStopsStartUp() {
        runner().withBean(NoController.class)
                .run(context -> assertThat(context).getFailure().hasMessageContaining("no controller"));
    }

    private static WebApplicationContextRunner runner() {
        return new WebApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(OnceguardAutoConfiguration.class))
                .withPropertyValues("onceguard.store=memory");
    }
}
