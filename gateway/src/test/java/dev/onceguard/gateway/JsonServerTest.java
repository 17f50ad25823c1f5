package dev.onceguard.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Browser;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Programs;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Together;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** The gateway before json-server, which runs on Node and Express. */
class JsonServerTest {
    private static final String PAGE = "https://shop.test";

    @TempDir
    static Path folder;

    @AutoClose
    static BackendProcess backend;

    @AutoClose
    static App gateway;

    private final String item = UUID.randomUUID().toString();

    @BeforeAll
    static void start() throws IOException {
        Files.writeString(folder.resolve("db.json"), "{\"orders\":[]}");
        String program = Programs.server("json-server", "json-server").toString();
        backend = new BackendProcess(folder, program, "db.json", "--host", "127.0.0.1", "--port");
        gateway = Gateways.before(backend);
    }

    private Call order(String note) {
        return gateway.post("/orders").key(item).json("{\"item\":\"" + item + "\",\"note\":\"" + note + "\"}");
    }

    private int orders() {
        return gateway.get("/orders?item=" + item).send().json().size();
    }

    @Test
    void racingDuplicatesMakeOneOrder() {
        assertThat(Together.run(16, i -> order("").outcome()))
                .containsOnlyOnce("201")
                .isSubsetOf("201", "201 replay", "409 in_progress");
        assertThat(orders()).isOne();
    }

    @Test
    void aFormMakesOneOrder() {
        Call form = order("").form("item=" + item + "&note=caf%C3%A9+noir");
        assertThat(form.send().text()).contains("café noir");
        assertThat(form.outcome()).isEqualTo("201 replay");
        assertThat(orders()).isOne();
    }

    @Test
    void aCompressedAnswerIsReplayedPlain() throws IOException {
        Call order = order("x".repeat(50_000));
        String first = Gateways.gunzip(
                order.header("Accept-Encoding", "gzip, deflate, br").send());
        assertThat(order.send().text()).isEqualTo(first).contains(item);
        assertThat(orders()).isOne();
    }

    @Test
    void theBackendAnswersAPreflight() {
        Reply preflight = Call.to(gateway.port(), "OPTIONS", "/orders")
                .header("Origin", PAGE)
                .header("Access-Control-Request-Method", "POST")
                .header("Access-Control-Request-Headers", "idempotency-key")
                .send();
        assertThat(preflight.status()).isEqualTo(204);
        assertThat(preflight.header("Access-Control-Allow-Origin")).isEqualTo(PAGE);
        assertThat(preflight.header("Access-Control-Allow-Headers")).isEqualTo("idempotency-key");
    }

    @Test
    void aPageCanReadAnAnswerAReplayAndARefusal() {
        List<Reply> replies = Stream.of("", "", "other")
                .map(note -> order(note).header("Origin", PAGE).send())
                .toList();

        assertThat(replies).extracting(Reply::outcome).containsExactly("201", "201 replay", "422 key_reused");
        for (Reply reply : replies) {
            assertThat(reply.response().headers().allValues("Access-Control-Allow-Origin"))
                    .containsExactly(PAGE);
            assertThat(reply.header("Access-Control-Allow-Credentials")).isEqualTo("true");
            assertThat(exposed(reply)).contains("Retry-After");
        }
        assertThat(exposed(replies.get(0))).contains("Idempotent-Outcome");
        assertThat(exposed(replies.get(1))).contains("Idempotent-Replayed", "Location");
    }

    @Test
    void aBrowserOnAnotherOriginReadsThemToo() {
        String script = """
                (async () => {
                  const seen = [];
                  for (const note of ['', '', 'other']) {
                    const reply = await fetch('%1$s/orders', {
                      method: 'POST',
                      credentials: 'include',
                      headers: {'Content-Type': 'application/json', 'Idempotency-Key': '%2$s'},
                      body: JSON.stringify({item: '%2$s', note})
                    });
                    seen.push([reply.status, reply.headers.get('Idempotent-Replayed'), (await reply.json()).code].join(' ').trim());
                  }
                  return seen;
                })()""".formatted(Gateways.address(gateway.port()), item);
        try (Browser browser = new Browser()) {
            browser.open(Gateways.address(backend.port()) + "/orders");
            assertThat(browser.evaluate(script).valueStream().map(JsonNode::asString))
                    .containsExactly("201", "201 true", "422  key_reused");
        }
        assertThat(orders()).isOne();
    }

    private static String exposed(Reply reply) {
        return String.join(",", reply.response().headers().allValues("Access-Control-Expose-Headers"));
    }
}
