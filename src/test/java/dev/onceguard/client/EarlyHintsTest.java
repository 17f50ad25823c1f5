package dev.onceguard.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.http.HttpMethod;
import org.springframework.web.client.RestClient;

/** A server that answers each request with its path. A path's first request gets a 103 well before that. */
@Tag("full")
class EarlyHintsTest {
    @AutoClose
    final ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());

    @AutoClose("shutdownNow")
    final ExecutorService threads = Executors.newCachedThreadPool();

    private final Set<String> seen = ConcurrentHashMap.newKeySet();
    private final IdempotentRetries retries = IdempotentRetries.withDefaults();

    EarlyHintsTest() throws IOException {
        threads.execute(this::serve);
    }

    private void serve() {
        try (Socket socket = server.accept()) {
            threads.execute(this::serve);
            // After a 103, HttpURLConnection reads on until the connection is closed.
            socket.setSoTimeout(1000);
            BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
            for (String line = in.readLine(); line != null; line = in.readLine()) {
                if (line.endsWith(" HTTP/1.1")) {
                    answer(socket, line.split(" ", -1)[1]);
                }
            }
        } catch (IOException | InterruptedException ended) {
            // The client has closed its connection, or the test is over.
        }
    }

    private void answer(Socket socket, String path) throws IOException, InterruptedException {
        if (seen.add(path) && !path.equals("/plain")) {
            socket.getOutputStream().write("HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n".getBytes(ISO_8859_1));
            Thread.sleep(150);
        }
        socket.getOutputStream()
                .write(("HTTP/1.1 201 Created\r\nContent-Length: " + path.length() + "\r\n\r\n" + path)
                        .getBytes(ISO_8859_1));
    }

    private String send(HttpLibrary library, HttpMethod method, String path) {
        return RestClient.builder()
                .requestFactory(library.patient)
                .requestInterceptor(retries)
                .build()
                .method(method)
                .uri("http://127.0.0.1:" + server.getLocalPort() + path)
                .retrieve()
                .body(String.class);
    }

    @ParameterizedTest
    @EnumSource(names = {"APACHE", "JETTY", "JDK"})
    void eachCallGetsItsOwnAnswer(HttpLibrary library) {
        assertThat(send(library, HttpMethod.GET, "/page")).isEqualTo("/page");
        assertThat(List.of("/first", "/second", "/plain"))
                .allSatisfy(
                        path -> assertThat(send(library, HttpMethod.POST, path)).isEqualTo(path));
    }

    @ParameterizedTest
    @CsvSource({
        "REACTOR, POST, dev.onceguard.client.OutcomeUnknownException",
        "REACTOR, GET, org.springframework.web.client.ResourceAccessException",
        "URL_CONNECTION, POST, dev.onceguard.client.OutcomeUnknownException"
    })
    void whereItIsTakenForTheAnswerNoLaterCallIsSent(HttpLibrary library, String method, Class<?> thrown) {
        assumeTrue(library == HttpLibrary.REACTOR || Runtime.version().feature() == 17);
        assertThatThrownBy(() -> send(library, HttpMethod.valueOf(method), "/first"))
                .isInstanceOf(thrown)
                .hasStackTraceContaining("Use the request factory of");

        assertThatThrownBy(() -> send(library, HttpMethod.POST, "/plain"))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("Use the request factory of");
        assertThat(seen).containsExactly("/first");
    }
}
