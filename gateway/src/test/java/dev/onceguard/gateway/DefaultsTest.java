package dev.onceguard.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.store.Slot;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.StoreInterceptor;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** The gateway with no rule of its own. */
class DefaultsTest {
    @AutoClose
    static final Backend backend = new Backend();

    @AutoClose
    static final App gateway = Gateways.before(backend);

    private final Job job = Job.create();
    private final Call order = job.at(gateway, "/orders").json("{}");

    @ParameterizedTest
    @CsvSource({"POST, 201 replay", "PATCH, 201 replay", "PUT, 201", "DELETE, 201", "GET, 201"})
    void eachPostAndPatchWithAKeyIsGuarded(String method, String repeat) {
        Call call = Call.to(gateway.port(), method, "/any/path");
        assertThat(List.of(call.outcome(), call.outcome())).containsOnly("201");
        assertThat(List.of(call.key(job.id).outcome(), call.key(job.id).outcome()))
                .containsExactly("201", repeat);
    }

    @ParameterizedTest
    @ValueSource(strings = {"Authorization", "Cookie", "X-Api-Key"})
    void otherCredentialsGetNeitherARunNorTheAnswer(String header) {
        Call anns = order.header(header, "Bearer ann");
        assertThat(anns.outcome()).isEqualTo("201");
        assertThat(order.header(header, "Bearer bob").outcome()).isEqualTo("409 duplicate");
        assertThat(order.outcome()).isEqualTo("409 duplicate");
        assertThat(anns.outcome()).isEqualTo("201 replay");
        assertThat(job.runs()).isOne();
    }

    @Test
    void neitherACookieNorACredentialIsStored() {
        // Only a look at the store itself would show a header that is kept but never replayed.
        List<String> stored = new CopyOnWriteArrayList<>();
        StoreInterceptor reader = new StoreInterceptor(call -> {
            if (StoreInterceptor.purpose(call).equals("complete")) {
                stored.add(new String(((Slot.Row) call.getArguments()[2]).body(), UTF_8));
            }
            return call.proceed();
        });
        Watched.interceptor = reader;
        try (App watched = App.start(Watched.class, Gateways.properties(backend, "management.server.port=-1"))) {
            Reply first = order.at(watched.port())
                    .header("Authorization", "Bearer secret")
                    .send();
            assertThat(first.header("Set-Cookie")).isEqualTo("session=1");
        }
        assertThat(stored).singleElement().asString().contains("1:{}").doesNotContain("session", "secret");
    }

    @Import(GatewayApplication.class)
    static class Watched {
        static StoreInterceptor interceptor;

        @Bean
        static StoreInterceptor storeInterceptor() {
            return interceptor;
        }
    }

    @Test
    void aCompressedAnswerIsReplayedInAFormThatTheClientReads() throws IOException {
        Call packed = order.header("Accept-Encoding", "br, gzip");
        assertThat(Gateways.gunzip(packed.send())).isEqualTo("1:{}");
        assertThat(backend.lastOf(job).headers().get("Accept-Encoding")).containsExactly("gzip");
        assertThat(Gateways.gunzip(packed.send())).isEqualTo("1:{}");

        for (Call plain :
                List.of(order, order.header("Accept-Encoding", "br"), order.header("Accept-Encoding", "gzip;q=0"))) {
            Reply replay = plain.send();
            assertThat(replay.outcome()).isEqualTo("201 replay");
            assertThat(replay.header("Content-Encoding")).isNull();
            assertThat(replay.text()).isEqualTo("1:{}");
        }
    }

    @Test
    void theGatewayAnswersAnExpectItself() throws IOException {
        try (Wire wire = new Wire(gateway)) {
            wire.post("/orders", job, "Content-Type: application/json", "Content-Length: 2", "Expect: 100-continue");
            assertThat(wire.readHead()).startsWith("HTTP/1.1 100");
            assertThat(job.runs()).isZero();
            assertThat(wire.write("{}").readHead()).startsWith("HTTP/1.1 201");
        }
        assertThat(backend.lastOf(job).headers().get("Expect")).isNull();
        assertThat(order.send().text()).isEqualTo("1:{}");
    }

    @Test
    void theBackendGetsTheRequestWithoutItsHopByHopHeaders() throws IOException {
        String target = "/a%2Fb/?q=%7e+1&q=&flag&ids[]=1&f=a=b";
        try (Wire wire = new Wire(gateway)) {
            wire.post(target, job, "Transfer-Encoding: chunked", "Connection: Hop", "Hop: 1", "Keep-Alive: timeout=5");
            assertThat(wire.write("2\r\nab\r\n0\r\n\r\n").readHead()).startsWith("HTTP/1.1 201");
        }
        Backend.Received received = backend.lastOf(job);
        assertThat(received.target()).isEqualTo(target);
        assertThat(received.headers().getFirst("Host")).isEqualTo("shop.test");
        assertThat(received.headers().getFirst("Idempotency-Key")).isEqualTo(job.id);
        assertThat(received.headers().get("Hop")).isNull();
        assertThat(received.headers().get("Keep-Alive")).isNull();
        assertThat(job.runs()).isOne();
    }

    @Test
    void aRequestThatIsNotGuardedFlowsBeforeItIsWhole() throws IOException {
        try (Wire wire = new Wire(gateway)) {
            wire.write("POST /orders HTTP/1.1\r\nHost: shop.test\r\nContent-Length: 2\r\nJob: " + job.id + "\r\n\r\n{");
            await().until(() -> backend.lastOf(job) != null);
            assertThat(wire.write("}").readHead()).startsWith("HTTP/1.1 201");
        }
    }

    @Test
    void onlyATrustedProxyMaySayWhoTheClientIs() {
        Call forwarded = order.header("X-Forwarded-For", "192.0.2.7").header("X-Forwarded-Proto", "https");
        forwarded.send();
        assertThat(backend.lastOf(job).headers().get("X-Forwarded-For")).isNull();

        try (App behindProxy = Gateways.before(backend, "spring.cloud.gateway.server.webflux.trusted-proxies=.*")) {
            forwarded.at(behindProxy.port()).send();
        }
        assertThat(backend.lastOf(job).headers().getFirst("X-Forwarded-For")).isEqualTo("192.0.2.7");
        assertThat(backend.lastOf(job).headers().getFirst("X-Forwarded-Proto")).isEqualTo("https");
    }

    @ParameterizedTest
    @ValueSource(strings = {"202", "402"})
    void aPendingAnswerKeepsItsKeyBoundAndItsRetryIsForwarded(String status) {
        Call pending = order.header("Status", status).header("Pending", "yes");
        assertThat(List.of(pending.outcome(), pending.outcome())).containsOnly(status);

        Reply turnedAway = order.header("Status", "401").send();
        assertThat(turnedAway.header("Idempotent-Outcome")).isNull();
        assertThat(order.json("[]").outcome()).isEqualTo("422 key_reused");

        assertThat(List.of(order.outcome(), order.outcome())).containsExactly("201", "201 replay");
        assertThat(job.runs()).isEqualTo(4);
    }
}
