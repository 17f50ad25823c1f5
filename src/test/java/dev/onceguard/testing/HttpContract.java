package dev.onceguard.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.Operations;
import dev.onceguard.client.IdempotentRetries;
import dev.onceguard.client.KeyStatus;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

/**
 * What a client may count on, whatever stands behind the port. Each route runs its {@link Job} with the request's {@code Script},
 * and then answers with the status in the request's {@code Status} header, or 201. Its body is the run's number, a colon and the
 * request's body; {@code /large} adds 2 MB. It sets {@code Location} and a cookie.
 *
 * <p>The routes are {@code /orders}, {@code /upload}, {@code /large}, {@code /patient} with {@code waitFor = "20s"}, {@code /kept}
 * with {@code replayFor = "402"}, {@code /rejecting} with {@code REJECT}, and {@code /optional}, which alone needs no key. The header
 * {@code User} names the caller, and {@code limits.request-size} is 1 MB.
 */
public abstract class HttpContract {
    protected final Job job = Job.create();

    protected abstract Server server();

    private Call order() {
        return job.at(server(), "/orders").json("{\"amount\":1,\"item\":\"é\"}");
    }

    @Test
    void aRepeatGetsTheFirstAnswerWithoutItsCookie() {
        Reply first = order().send();
        Reply again = job.at(server(), "/orders")
                .json("{ \"item\":\"\\u00e9\", \"amount\":1 }")
                .send();

        assertThat(List.of(first.outcome(), again.outcome())).containsExactly("201", "201 replay");
        assertThat(again.text()).isEqualTo(first.text()).isEqualTo("1:{\"amount\":1,\"item\":\"é\"}");
        assertThat(again.header("Location")).isEqualTo(first.header("Location")).isNotNull();
        assertThat(again.header("Content-Type")).isEqualTo(first.header("Content-Type"));
        assertThat(first.header("Set-Cookie")).isNotNull();
        assertThat(again.header("Set-Cookie")).isNull();
        assertThat(job.runs()).isOne();
    }

    @Test
    void anotherRequestIsRefused() {
        assertThat(order().outcome()).isEqualTo("201");
        assertThat(order().json("{\"amount\":2}").outcome()).isEqualTo("422 key_reused");
        assertThat(job.at(server(), "/orders?dry")
                        .json("{\"amount\":1,\"item\":\"é\"}")
                        .outcome())
                .isEqualTo("422 key_reused");
        assertThat(job.runs()).isOne();
    }

    @Test
    void aMissingOrMalformedKeyIsRefusedInTheClientsLanguage() {
        Call call = job.withoutKey(server(), "/orders");
        Reply missing = call.header("Accept-Language", "zh-CN").send();
        assertThat(missing.outcome()).isEqualTo("400 key_missing");
        assertThat(missing.text())
                .contains("\"retryable\":false", "\"error\":\"Bad Request\"")
                .containsPattern("\\p{IsHan}");
        assertThat(missing.header("Cache-Control")).isEqualTo("no-store");
        assertThat(call.key("\"open").outcome()).isEqualTo("400 key_invalid");
        assertThat(job.runs()).isZero();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"fr, ZH-tw ; q=0.5|true", "zh_CN|true", "zh;q=0.2,en|false", "zh;q=0|false", "???|false"})
    void aRefusalsLanguageIsTheBestThatTheClientAccepts(String accepted, boolean chinese) {
        Reply refusal = job.withoutKey(server(), "/orders")
                .header("Accept-Language", accepted)
                .send();

        assertThat(refusal.outcome()).isEqualTo("400 key_missing");
        assertThat(refusal.text().matches(".*\\p{IsHan}.*")).isEqualTo(chinese);
    }

    @Test
    void ofRacingDuplicatesOneRuns() {
        CompletableFuture<Reply> first = job.begin(order(), "");
        assertThat(Together.run(8, i -> order().outcome())).containsOnly("409 in_progress");
        assertThat(order().send().header("Retry-After")).isEqualTo("1");
        job.open();
        assertThat(first.join().outcome()).isEqualTo("201");
        assertThat(job.runs()).isOne();
    }

    @Test
    void aDuplicateCanWaitForTheAnswer() {
        Call call = job.at(server(), "/patient");
        CompletableFuture<Reply> first = job.begin(call, "");
        List<CompletableFuture<Reply>> waiters = List.of(call.start(), call.start(), call.start());
        await().during(Duration.ofMillis(300)).until(() -> waiters.stream().noneMatch(CompletableFuture::isDone));
        job.open();

        assertThat(first.join().outcome()).isEqualTo("201");
        assertThat(waiters).map(waiter -> waiter.join().outcome()).containsOnly("201 replay");
        assertThat(job.runs()).isOne();
    }

    @Test
    void aClientThatGoesAwayCancelsNothing() throws IOException {
        leaveDuring(job);
    }

    /** A client resets its connection during the work. Its retries are refused until the work ends, and then get the answer. */
    protected final void leaveDuring(Job work) throws IOException {
        try (Socket client = new Socket(InetAddress.getLoopbackAddress(), server().port())) {
            client.setSoLinger(true, 0);
            client.getOutputStream()
                    .write(("POST /orders HTTP/1.1\r\nHost: localhost\r\nContent-Length: 0\r\nScript: wait\r\nJob: "
                                    + work.id + "\r\nIdempotency-Key: " + work.id + "\r\n\r\n")
                            .getBytes(UTF_8));
            await().pollInterval(Duration.ofMillis(5)).until(() -> work.runs() == 1);
        }
        Call retry = work.at(server(), "/orders");
        assertThat(retry.outcome()).isEqualTo("409 in_progress");

        work.open();
        // At once, so that it can meet the write to the dead connection.
        Reply next = retry.send();
        Reply ended = next.outcome().equals("409 in_progress") ? retry.onceEnded() : next;

        assertThat(ended.text()).isEqualTo("1:");
        assertThat(work.runs()).isOne();
    }

    @Test
    void aClientErrorFreesTheKeyUnlessItIsKept() {
        assertThat(order().header("Status", "402").outcome()).isEqualTo("402");
        assertThat(order().outcome()).isEqualTo("201");

        Call kept = job.withoutKey(server(), "/kept").newKey();
        assertThat(kept.header("Status", "402").outcome()).isEqualTo("402");
        assertThat(kept.outcome()).isEqualTo("402 replay");
        assertThat(job.runs()).isEqualTo(3);
    }

    @Test
    void nobodyGetsAnothersAnswer() {
        assertThat(order().header("User", "ann").outcome()).isEqualTo("201");
        assertThat(order().header("User", "bob").outcome()).isIn("201", "409 duplicate");
        assertThat(order().header("User", "ann").send().text()).startsWith("1:");
    }

    @Test
    void aFormCountsByItsFieldsAndArrivesAsItWasSent() {
        Call call = job.at(server(), "/orders");
        assertThat(call.form("b=%32&a=1").send().text()).isEqualTo("1:b=%32&a=1");
        assertThat(call.form("a=1&b=2").outcome()).isEqualTo("201 replay");
        assertThat(call.form("a=1&b=3").outcome()).isEqualTo("422 key_reused");
    }

    @Test
    void anUploadCountsByItsPartsAndNotByItsBoundary() {
        assertThat(upload("one", "bytes").send().text()).startsWith("1:").contains("bytes");
        assertThat(upload("two", "bytes").outcome()).isEqualTo("201 replay");
        assertThat(upload("one", "other").outcome()).isEqualTo("422 key_reused");
    }

    private Call upload(String boundary, String file) {
        return job.at(server(), "/upload")
                .body(
                        "multipart/form-data; boundary=" + boundary,
                        "--" + boundary + "\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a\"\r\n\r\n"
                                + file + "\r\n--" + boundary + "--\r\n");
    }

    @Test
    void aBodyAtTheLimitArrivesWholeAndOnePastItIsRefused() {
        String body = "x".repeat(1 << 20);
        Call call = job.at(server(), "/orders");
        assertThat(call.body("text/plain", body + "x").outcome()).isEqualTo("413 request_too_large");
        assertThat(job.runs()).isZero();
        assertThat(call.body("text/plain", body).send().text().length()).isEqualTo(2 + body.length());
    }

    @Test
    void anAnswerThatIsNotKeptIsDeliveredWholeAndOnlyOnce() {
        Call large = job.at(server(), "/large");
        assertThat(large.send().text().length()).isEqualTo(2 + (2 << 20));
        assertThat(large.outcome()).isEqualTo("409 duplicate");

        Call rejecting = job.withoutKey(server(), "/rejecting").newKey();
        assertThat(List.of(rejecting.outcome(), rejecting.outcome())).containsExactly("201", "409 duplicate");
    }

    @Test
    void whereNoKeyIsRequiredARequestWithoutOneRuns() {
        Call call = job.withoutKey(server(), "/optional").json("{}");
        assertThat(List.of(call.send().text(), call.send().text())).containsExactly("1:{}", "2:{}");
        assertThat(List.of(call.key(job.id).outcome(), call.key(job.id).outcome()))
                .containsExactly("201", "201 replay");
    }

    @Test
    void aClientLearnsWhatBecameOfItsKeyAndNobodyElseDoes() {
        KeyStatus keys = keysOf("ann");
        assertThat(keys.ask("contract", job.id)).isEmpty();
        CompletableFuture<Reply> first = job.begin(order().header("User", "ann"), "");
        assertThat(keys.cancel("contract", job.id))
                .isEqualTo(new Operations.Cancellation(Operations.State.RUNNING, false));
        job.open();
        first.join();

        assertThat(keys.ask("contract", job.id))
                .contains(new Operations.Status(Operations.State.DONE, 201, "/orders/1"));
        assertThat(keysOf("bob").ask("contract", job.id)).isEmpty();
        assertThat(server().get("/status/contract").key(job.id).send().header("Cache-Control"))
                .isEqualTo("no-store");
        assertThat(server().get("/status/contract").outcome()).isEqualTo("400 key_missing");
        assertThatThrownBy(() -> keys.ask("misspelt", job.id)).hasMessageContaining("business_type_unknown");
    }

    @Test
    void aKeyThatIsCancelledNeverRuns() {
        String key = IdempotentRetries.newKey();
        assertThat(UUID.fromString(key).version()).isEqualTo(7);

        assertThat(keysOf("ann").cancel("contract", key))
                .isEqualTo(new Operations.Cancellation(Operations.State.CANCELLED, true));

        Reply late = job.withoutKey(server(), "/orders")
                .key(key)
                .header("User", "ann")
                .header("Accept-Language", "zh")
                .send();
        assertThat(late.outcome()).isEqualTo("409 duplicate");
        assertThat(late.text()).contains("\"state\":\"cancelled\"", "已取消");
        assertThat(job.runs()).isZero();
    }

    private KeyStatus keysOf(String user) {
        return new KeyStatus(
                RestClient.builder()
                        .requestFactory(new SimpleClientHttpRequestFactory())
                        .defaultHeader("User", user)
                        .build(),
                "http://127.0.0.1:" + server().port() + "/status");
    }
}
