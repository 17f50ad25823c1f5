package dev.onceguard.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Patience;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What takes more than one request and one answer: tunnels, streams, trailers and silence. */
class ConnectionsTest {
    private static final String UPGRADE =
            "GET /w?t=YQ==&n=a%20b HTTP/1.1\r\nHost: a\r\nConnection: keep-alive, Upgrade\r\nUpgrade: websocket\r\n\r\n";
    private static final String SWITCHING =
            "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: x\r\nSet-Cookie: a=1\r\n\r\n";
    private static final String OK = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok";
    private static final String CHUNKED = "HTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n";

    @AutoClose
    static final RawBackend backend = new RawBackend();

    @AutoClose
    static final App gateway = Gateways.before(backend, "onceguard.client-timeout=1");

    @AutoClose
    final Wire wire = new Wire(gateway);

    private final Job job = Job.create();

    ConnectionsTest() throws IOException {}

    @Test
    void anUpgradeIsATunnelWithTheBackendsOwnHandshakeThatOutlastsSilence() throws Exception {
        String message = "\u00ff\r\n".repeat(1_000_000);
        backend.does(other -> {
            String head = other.readHead();
            other.write(SWITCHING + head).write(other.read(message.length()));
        });

        assertThat(wire.write(UPGRADE).readHead()).isEqualTo(SWITCHING);
        assertThat(wire.readHead()).startsWith("GET /w?t=YQ==&n=a%20b HTTP/1.1").contains("Upgrade: websocket");
        Thread.sleep(1500);
        assertThat(wire.write(message).read(Integer.MAX_VALUE)).isEqualTo(message);
    }

    @Test
    void aClientThatLeavesItsTunnelClosesTheBackendsEnd() throws IOException {
        CompletableFuture<String> rest = new CompletableFuture<>();
        backend.does(other -> {
            other.readHead();
            rest.complete(other.write(SWITCHING).read(1));
        });
        wire.write(UPGRADE).readHead();
        wire.close();
        assertThat(rest).succeedsWithin(Patience.START).isEqualTo("");
    }

    @Test
    void aRefusedUpgradeIsAnAnswerLikeAnyAndTheNextRequestIsGuarded() throws IOException {
        List<String> seen = backend.answers("HTTP/1.1 401 No\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
        assertThat(wire.write(UPGRADE).readHead()).startsWith("HTTP/1.1 401");
        assertThat(wire.write("POST / HTTP/1.1\r\nHost: a\r\nIdempotency-Key: \"\r\n\r\n")
                        .readHead())
                .startsWith("HTTP/1.1 400");
        assertThat(seen).hasSize(1);
    }

    @Test
    void neitherAGuardedRequestNorOneForHttp2BecomesATunnel() throws IOException {
        List<String> seen = backend.answers(OK);
        wire.readBody(wire.write(UPGRADE.replace("websocket", "h2c")).readHead());
        wire.readBody(
                wire.post("/", job, "Connection: Upgrade", "Upgrade: websocket").readHead());
        assertThat(seen).hasSize(2).noneMatch(request -> request.contains("pgrade"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"GET", "POST"})
    void aStreamsHeadersLeaveBeforeItsFirstEventWhichMayTakeLong(String method) throws Exception {
        backend.does(other -> {
            other.readHead();
            other.write(CHUNKED + "Content-Type: text/event-stream\r\n\r\n");
            job.run("wait");
            other.write("2\r\nhi\r\n0\r\n\r\n");
        });
        String head = wire.write(method + " / HTTP/1.1\r\nHost: a\r\nIdempotency-Key: " + job.id + "\r\n\r\n")
                .readHead();
        Thread.sleep(1500);
        job.open();
        assertThat(wire.readBody(head)).isEqualTo("hi");
    }

    @Test
    void trailersReachTheFirstClientAndAreNotPromisedInAReplay() throws IOException {
        backend.answers(CHUNKED + "Trailer: Sum\r\n\r\n2\r\nhi\r\n0\r\nSum: 7\r\n\r\n");
        assertThat(wire.readBody(wire.write("GET / HTTP/1.1\r\nHost: a\r\n\r\n").readHead()))
                .isEqualTo("hi\nSum: 7");
        assertThat(wire.readBody(wire.post("/", job, "Content-Length: 0").readHead()))
                .isEqualTo("hi\nSum: 7");
        assertThat(wire.post("/", job, "Content-Length: 0").readHead())
                .contains("Replayed")
                .doesNotContain("Trailer");
    }

    @Test
    void anOldClientSuchAsNginxByDefaultGetsNoChunks() throws IOException {
        backend.answers(CHUNKED + "\r\n2\r\nhi\r\n0\r\n\r\n");
        assertThat(wire.write("GET / HTTP/1.0\r\n\r\n").read(Integer.MAX_VALUE)).endsWith("\r\n\r\nhi");
    }

    @Test
    void anAnswerThatIsCutShortIsCutShortForTheClient() throws IOException {
        backend.answers(CHUNKED + "\r\n2\r\nhi\r\n");
        assertThat(wire.write("GET / HTTP/1.1\r\nHost: a\r\n\r\n").read(Integer.MAX_VALUE))
                .doesNotEndWith("0\r\n\r\n");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "GET / HTTP/1.1\r\nHo",
                "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf",
                "POST / HTTP/1.1\r\nHost: a\r\nIdempotency-Key: k\r\nContent-Length: 9\r\n\r\nhalf"
            })
    void aSilentClientIsClosed(String sent) throws IOException {
        backend.answers(OK);
        assertThat(wire.write(sent).read(Integer.MAX_VALUE)).doesNotContain("200 OK");
        Gateways.awaitIdle(gateway);
    }

    @Test
    void aUrlPastTheLimitIsRefused() throws IOException {
        assertThat(wire.write("GET /" + "x".repeat(17_000) + " HTTP/1.1\r\nHost: a\r\n\r\n")
                        .readHead())
                .contains(" 414 ");
    }

    @Test
    void aGuardedRequestKeepsItsOddTargetToo() throws IOException {
        List<String> seen = backend.answers(OK);
        String target = "/a|b?q=100%&p=C:\\tmp&u=\u00c3\u00bc";
        wire.readBody(wire.post(target, job, "Content-Length: 0").readHead());
        assertThat(wire.post(target, job, "Content-Length: 0").readHead()).contains("Replayed");
        assertThat(seen).singleElement().asString().startsWith("POST " + target + " HTTP/1.1");
    }
}
