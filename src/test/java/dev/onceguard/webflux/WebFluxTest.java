package dev.onceguard.webflux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.budget.BufferBudget;
import dev.onceguard.engine.Engine;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Reply;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.scheduler.Schedulers;

class WebFluxTest {
    @AutoClose
    static final App app = ReactiveApp.start();

    private final Job job = Job.create();

    @AfterEach
    void nothingIsLeft() {
        await().until(() -> app.bean(BufferBudget.class).used() == 0
                && app.bean(Engine.class).isIdle());
    }

    @Test
    void anEmptyMonoIsAResult() {
        Call call = job.at(app, "/empty");
        assertThat(List.of(call.outcome(), call.outcome())).containsExactly("204", "204 replay");
        assertThat(job.runs()).isOne();
    }

    @Test
    void aFailureFreesTheKeyThoughAHandlerAnswersItWith200() {
        Call call = job.at(app, "/empty");
        assertThat(call.header("Script", "fail").send().text()).isEqualTo("caught");
        assertThat(call.header("Script", "timeout").outcome()).isEqualTo("500");
        assertThat(call.outcome()).isEqualTo("409 outcome_unknown");
        assertThat(job.runs()).isEqualTo(2);
    }

    @Test
    void aBodyWithAMalformedChunkIsRefusedAndClaimsNothing() throws IOException {
        try (Socket client = new Socket(InetAddress.getLoopbackAddress(), app.port())) {
            client.setSoTimeout(30_000);
            client.getOutputStream()
                    .write(
                            "POST /empty HTTP/1.1~Host: a~Job: %s~Idempotency-Key: %<s~Transfer-Encoding: chunked~~9~amount=100~0~~"
                                    .formatted(job.id)
                                    .replace("~", "\r\n")
                                    .getBytes(UTF_8));

            assertThat(new String(client.getInputStream().readAllBytes(), UTF_8))
                    .startsWith("HTTP/1.1 400");
        }
        assertThat(job.at(app, "/empty").outcome()).isEqualTo("204");
        assertThat(job.runs()).isOne();
    }

    @Test
    void aThrownStatusCanBeKept() {
        Call call = job.at(app, "/thrown");
        assertThat(List.of(call.outcome(), call.outcome())).containsExactly("402", "402 replay");
        assertThat(job.runs()).isOne();
    }

    @Test
    void aTokenInAFormIsItsCallersAndValidationComesFirst() {
        String token = app.post("/token").header("User", "ann").send().text();
        Call call = job.withoutKey(app, "/form");
        Call anns = call.header("User", "ann");
        assertThat(call.header("User", "bob").form("amount=1&token=" + token).outcome())
                .isEqualTo("400 token_invalid");
        assertThat(anns.form("amount=0&token=" + token).outcome()).isEqualTo("400");
        assertThat(anns.form("amount=7&token=" + token).send().text()).isEqualTo("1 7");
        assertThat(anns.form("amount=7&token=" + token).outcome()).isEqualTo("200 replay");
    }

    @Test
    void aComputedKeyKnowsItsAttempt() {
        Call call = app.post("/hook?id=" + job.id);
        assertThat(call.send().text())
                .matches("1 [0-9a-f]{32}")
                .isEqualTo(call.send().text());
    }

    @Test
    void aStepIsRememberedAndItsRefusalReachesTheClient() {
        Call call = job.at(app, "/checkout");
        assertThat(call.header("Script", "fail").send().text()).isEqualTo("caught");
        assertThat(call.send().text()).isEqualTo("1");

        Call other = job.withoutKey(app, "/checkout").newKey();
        assertThat(other.header("Charge", "fail").send().text()).isEqualTo("caught");
        assertThat(other.outcome()).isEqualTo("409 outcome_unknown");
        assertThat(Job.named(job.id + " charges").runs()).isEqualTo(2);
    }

    @Test
    void stepsThatBlockOnGuardedWorkAreAllAnswered() {
        int requests = 2 * Schedulers.DEFAULT_BOUNDED_ELASTIC_SIZE;
        List<CompletableFuture<Reply>> replies = IntStream.range(0, requests)
                .mapToObj(i -> job.withoutKey(app, "/crowd").newKey().start())
                .toList();
        await().until(() -> job.runs() >= requests / 2);
        job.open();

        assertThat(replies).map(reply -> reply.join().outcome()).containsOnly("200");
    }

    @ParameterizedTest
    @CsvSource({"false, 2", "true, [2]"})
    void aBodyThatHasNotStartedIsPartOfTheWork(boolean many, String body) {
        Call call = job.at(app, "/late-body?many=" + many);

        assertThat(call.header("Script", "fail").send().text()).isEqualTo("caught");
        assertThat(call.send().text()).isEqualTo(body);
        Reply replay = call.send();
        assertThat(List.of(replay.outcome(), replay.text(), replay.header("Location")))
                .containsExactly("202 replay", body, "/1");
    }

    @Test
    void aFailedPreconditionIsTheWorksOwnStatus() {
        Call call = job.at(app, "/conditional");

        assertThat(List.of(call.header("If-Match", "\"v1\"").outcome(), call.outcome()))
                .containsExactly("412", "200");
    }

    @Test
    void anUploadIsHeldInMemoryAndSoIsBoundByTheRequestSize() {
        String upload = "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a\"\r\n\r\n"
                + "x".repeat(1 << 20) + "\r\n--b--\r\n";

        assertThat(job.at(app, "/upload")
                        .body("multipart/form-data; boundary=b", upload)
                        .outcome())
                .isEqualTo("413 request_too_large");
    }

    @ParameterizedTest
    @CsvSource({"/empty, 204 replay", "/orders, 201 replay", "/large, 409 duplicate"})
    void anOuterFiltersTimeoutIsNotTheWorksAnswer(String path, String retry) {
        Call call = job.at(app, path);
        assertThat(call.header("Impatient", "yes").header("Script", "wait").outcome())
                .isEqualTo("500");
        job.open();
        await().until(() -> app.bean(Engine.class).isIdle());
        assertThat(call.outcome()).isEqualTo(retry);
        assertThat(job.runs()).isOne();
    }
}
