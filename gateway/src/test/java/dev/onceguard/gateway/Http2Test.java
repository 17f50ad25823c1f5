package dev.onceguard.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Job;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A gateway that also speaks HTTP/2 to its clients. */
class Http2Test {
    @AutoClose
    static final RawBackend backend = new RawBackend();

    @AutoClose
    static final App gateway = Gateways.before(backend, "server.http2.enabled=true");

    private final List<String> seen =
            backend.answers("HTTP/1.1 201 Created\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok");

    /** The JDK's client offers to upgrade with each request, until one has been taken up. */
    @Test
    void aRequestIsGuardedAndUnchangedBeforeAndAfterTheUpgrade() throws Exception {
        HttpClient client = HttpClient.newHttpClient();
        URI uri = URI.create(Gateways.address(gateway.port()) + "/orders");
        HttpRequest.Builder order = HttpRequest.newBuilder(uri).POST(HttpRequest.BodyPublishers.ofString("tea"));
        HttpRequest first = order.setHeader("Idempotency-Key", Job.create().id).build();
        HttpRequest second = order.setHeader("Idempotency-Key", Job.create().id).build();

        assertThat(List.of(
                        send(client, first),
                        send(client, HttpRequest.newBuilder(uri).build()),
                        send(client, first),
                        send(client, second)))
                .containsExactly("HTTP_1_1 201 ok", "HTTP_2 201 ok", "HTTP_2 201 ok", "HTTP_2 201 ok");
        assertThat(seen).hasSize(3).allSatisfy(request -> assertThat(request).doesNotContainIgnoringCase("http2"));
        assertThat(List.of(seen.get(0), seen.get(2))).allMatch(request -> request.endsWith("\r\n\r\ntea"));
    }

    private static String send(HttpClient client, HttpRequest request) throws Exception {
        HttpResponse<String> response = client.send(request, HttpResponse.BodyHandlers.ofString());
        return response.version() + " " + response.statusCode() + " " + response.body();
    }

    @Test
    void anOddTargetAndATunnelPassAsTheyDoWithoutIt() throws IOException {
        try (Wire wire = new Wire(gateway)) {
            assertThat(wire.write("GET /a|b HTTP/1.1\r\nHost: a\r\n\r\n").readHead())
                    .startsWith("HTTP/1.1 201");
            assertThat(seen.get(0)).startsWith("GET /a|b ");
        }
        backend.does(wire -> {
            wire.readHead();
            wire.write("HTTP/1.1 101 Switching Protocols\r\nUpgrade: echo\r\nConnection: Upgrade\r\n\r\n");
            wire.write(wire.read(4));
        });
        try (Wire wire = new Wire(gateway)) {
            assertThat(wire.write("GET /a HTTP/1.1\r\nHost: a\r\nUpgrade: echo\r\nConnection: Upgrade\r\n\r\n")
                            .readHead())
                    .startsWith("HTTP/1.1 101");
            assertThat(wire.write("ping").read(4)).isEqualTo("ping");
        }
    }
}
