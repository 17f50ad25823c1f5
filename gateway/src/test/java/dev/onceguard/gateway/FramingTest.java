package dev.onceguard.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Nginx;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Server;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A message that is not whole never passes for whole, and surplus bytes reach nobody. In the cases, ~ stands for the end of a line. */
class FramingTest {
    private static final String CHUNKED = "Transfer-Encoding: chunked";
    private static final String CREATED = "HTTP/1.1 201 Created~Content-Length: 2~~ok";

    @AutoClose
    static final RawBackend backend = new RawBackend();

    @AutoClose
    static final Nginx nginx = new Nginx(backend);

    /** It keeps idle connections, so that a test meets the one that it has spoilt. */
    @AutoClose
    static final App gateway =
            Gateways.before(backend, "spring.cloud.gateway.server.webflux.httpclient.pool.max-idle-time=10m");

    private final Job job = Job.create();

    private static String lines(String text) {
        return text.replace("~", "\r\n");
    }

    /** The backend notes the body of each request that ends cleanly. */
    private static List<String> wholeBodies() {
        List<String> bodies = new CopyOnWriteArrayList<>();
        backend.does(wire -> {
            bodies.add(wire.readWholeBody(wire.readHead()));
            wire.write(lines(CREATED.replace("Created", "Created~Connection: close")));
        });
        return bodies;
    }

    private static String status(Server server, String request) throws IOException {
        try (Wire wire = new Wire(server)) {
            return wire.write(lines(request)).readHead().replaceFirst("(?s)^.{9}(...).*", "$1");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "9~amount=100~0~~",
                "9~amount=10~x~0~0~~",
                "9~amount=10~-1~~",
                "9~amount=10~fffffffffffffffff~0~0~~",
                "9~amount=10~0~a b~~",
                "zz~amount=100~0~~"
            })
    void aRequestWithABrokenChunkIsRefusedAndClaimsNothing(String chunks) throws IOException {
        List<String> bodies = wholeBodies();
        String head = "POST /pay HTTP/1.1~Host: a~" + CHUNKED + "~";
        String keyed = head + "Idempotency-Key: " + job.id + "~~";

        assertThat(status(gateway, keyed + chunks)).isEqualTo("400");
        assertThat(status(gateway, head + "~" + chunks))
                .as("a refusal, or a closed connection")
                .isIn("400", "");
        // nginx reads no trailers.
        if (!chunks.contains("a b")) {
            assertThat(status(nginx, head + "~" + chunks)).isEqualTo("400");
        }

        assertThat(status(gateway, keyed + "a~amount=100~0~~")).isEqualTo("201");
        assertThat(bodies).containsExactly("amount=100");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "Idempotency-Key: coded~"})
    void aRequestInACodingThatWouldLoseItsLabelIsRefused(String key) throws IOException {
        List<String> bodies = wholeBodies();
        String request = "POST /pay HTTP/1.1~Host: a~" + key + "Transfer-Encoding: gzip, chunked~~2~ab~0~~";

        assertThat(List.of(status(gateway, request), status(nginx, request))).containsOnly("501");
        assertThat(bodies).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                CHUNKED + "~~2~abc~0~~",
                CHUNKED + "~~2~ab~zz~c~0~~",
                CHUNKED + "~~2~ab~",
                "Content-Length: 3~~ab",
                "Content-Length: 2~Content-Length: 3~~abc",
                "Transfer-Encoding: gzip, chunked~~2~ab~0~~"
            })
    void anAnswerThatIsNotWholeIsNeitherPassedOnAsWholeNorStored(String rest) throws IOException {
        backend.answers(lines("HTTP/1.1 201 Created~Connection: close~" + rest));

        assertThat(isWholeSuccess(gateway)).isFalse();
        // Before 1.23, nginx lets these two through.
        if (!rest.contains("gzip") && !rest.contains("2~Content-Length")) {
            assertThat(isWholeSuccess(nginx)).isFalse();
        }
        assertThat(IntStream.range(0, 2).mapToObj(i -> job.at(gateway, "/pay").outcome()))
                .containsExactly("502 outcome_unknown", "409 outcome_unknown");
    }

    private static boolean isWholeSuccess(Server server) {
        try (Wire wire = new Wire(server)) {
            String head = wire.write(lines("GET /a HTTP/1.1~Host: a~~")).readHead();
            wire.readWholeBody(head);
            return head.startsWith("HTTP/1.1 201");
        } catch (IOException cut) {
            return false;
        }
    }

    /** The second column is sent once the client has its answer, and the third only when the next request has come, which is too late for nginx. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        GET  | HTTP/1.1 204 No Content~~{"deleted":true}                 | ''  | ''
        GET  | HTTP/1.1 200 OK~Content-Length: 2~~ok and more            | ''  | ''
        GET  | HTTP/1.1 200 OK~Transfer-Encoding: chunked~~2~ok~0~~0     | ''  | ''
        GET  | HTTP/1.1 200 OK~Content-Length: 0~~HTTP/1.1 200 OK~       | ''  | ''
        GET  | HTTP/1.1 200 OK~Content-Length: 0~~HTTP/1.1 200 OK~Content-Length: 1~~x | '' | ''
        GET  | HTTP/1.1 204 No Content~~                                 | {}  | ''
        GET  | HTTP/1.1 204 No Content~Content-Length: 2~~               | ''  | {}
        GET  | HTTP/1.1 304 Not Modified~Content-Length: 2~~             | ''  | {}
        HEAD | HTTP/1.1 200 OK~Content-Length: 2~~                       | ''  | {}
        """)
    void aConnectionWithSurplusBytesIsNotUsedAgain(String method, String answer, String whileIdle, String late)
            throws IOException {
        for (Server proxy : late.isEmpty() ? List.of(nginx, gateway) : List.of(gateway)) {
            Semaphore answered = new Semaphore(0);
            CompletableFuture<String> next = new CompletableFuture<>();
            backend.does(wire -> {
                if (wire.readHead().startsWith("POST")) {
                    wire.write(lines(CREATED.replace("Created", "Created~Connection: close")));
                    return;
                }
                wire.write(lines(answer));
                answered.acquire();
                try {
                    next.complete(wire.write(whileIdle).readHead());
                    wire.write(late + lines(CREATED));
                } catch (IOException closed) {
                    next.complete("");
                }
            });

            assertThat(status(proxy, method + " /a HTTP/1.1~Host: a~~")).isEqualTo(answer.substring(9, 12));
            answered.release();
            if (!whileIdle.isEmpty()) {
                await().until(next::isDone);
            }
            Reply guarded = proxy.post("/pay").newKey().send();

            assertThat(guarded.outcome() + " " + guarded.text()).isEqualTo("201 ok");
            assertThat(next.join()).isEmpty();
        }
    }

    @Test
    void aConnectionWithNoSurplusIsUsedAgain() {
        AtomicInteger connections = new AtomicInteger();
        backend.does(wire -> {
            connections.incrementAndGet();
            for (String head = wire.readHead(); !head.isEmpty() && !head.contains("/last"); head = wire.readHead()) {
                wire.write(lines(head.startsWith("POST") ? CREATED : "HTTP/1.1 204 No Content~~"));
            }
            wire.write(lines(CREATED.replace("Created", "Created~Connection: close")));
        });

        for (int i = 0; i < 10; i++) {
            assertThat(List.of(
                            gateway.get("/a").outcome(),
                            gateway.post("/pay").newKey().outcome()))
                    .containsExactly("204", "201");
        }

        int used = connections.get();
        IntStream.range(0, used).forEach(i -> gateway.get("/last").send());
        assertThat(used).isLessThan(10);
    }
}
