package dev.onceguard.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.client.RestClient;

/** Each rule, against a server that answers the tries of every key from a script. */
class RetryRulesTest {
    private static final IdempotentRetries RETRIES = IdempotentRetries.withDefaults()
            .withDeadline(Duration.ofMinutes(1))
            .withBackoff(Duration.ofMillis(1), Duration.ofMillis(5));

    record Received(Headers headers, String body) {
        String key() {
            return String.valueOf(headers.getFirst("Idempotency-Key"));
        }
    }

    private final List<Received> received = new CopyOnWriteArrayList<>();
    private HttpServer server;
    private String url;

    /** Each is "hang up", or a status, a body, a Retry-After, an Idempotent-Replayed, and an Idempotent-Outcome or "pending", with "~" between them. After the last comes 201. */
    private volatile List<String> script = List.of();

    @BeforeEach
    void start() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", this::answer);
        server.start();
        url = "http://127.0.0.1:" + server.getAddress().getPort();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            Received request = new Received(
                    exchange.getRequestHeaders(),
                    new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            int earlier = (int) received.stream()
                    .filter(each -> each.key().equals(request.key()))
                    .count();
            received.add(request);
            String line = earlier < script.size() ? script.get(earlier) : "201";
            if (line.equals("hang up")) {
                return;
            }
            String[] parts = (line + "~~~~").split("~", -1);
            if (!parts[2].isEmpty()) {
                exchange.getResponseHeaders().set("Retry-After", parts[2]);
            }
            if (!parts[3].isEmpty()) {
                exchange.getResponseHeaders().set("Idempotent-Replayed", parts[3]);
            }
            if (parts[4].equals("pending")) {
                exchange.getResponseHeaders().set("Idempotent-Pending", "true");
            }
            if (!parts[4].isEmpty()) {
                exchange.getResponseHeaders().set("Idempotent-Outcome", parts[4].replace("pending", "unknown"));
            }
            exchange.getResponseHeaders().set("Connection", "close");
            byte[] body = parts[1].getBytes(UTF_8);
            exchange.sendResponseHeaders(Integer.parseInt(parts[0]), body.length == 0 ? -1 : body.length);
            exchange.getResponseBody().write(body);
        }
    }

    private RestClient client(ClientHttpRequestInterceptor... interceptors) {
        return RestClient.builder()
                .baseUrl(url)
                .requestFactory(new JdkClientHttpRequestFactory())
                .requestInterceptors(all -> all.addAll(List.of(interceptors)))
                .build();
    }

    private static String outcome(RestClient client, HttpMethod method, String body) {
        try {
            return client.method(method)
                    .body(body)
                    .exchange((request, response) ->
                            String.valueOf(response.getStatusCode().value()));
        } catch (OutcomeUnknownException e) {
            return "unknown";
        }
    }

    private void post(ClientHttpRequestInterceptor... interceptors) {
        client(interceptors).post().body("tea").retrieve().toBodilessEntity();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            hang up                                                                | 201     | 2
            429; 502; 503; 504                                                     | 201     | 5
            502~<html>Bad gateway</html>                                           | 201     | 2
            503~{"error":{"code":"nested"}}                                        | 201     | 2
            409~{"code":"in_progress","retryable":true}                            | 201     | 2
            503~~0; 503~~soon; 503~~Sun, 06 Nov 1994 08:49:37 GMT                  | 201     | 4
            503~{"code":"closed_for_good"}                                         | unknown | 1
            409~{"code":"duplicate","retryable":false}                             | 409     | 1
            500                                                                    | unknown | 1
            500~~~~failed                                                          | 500     | 1
            200~~~~unknown                                                         | unknown | 1
            200~{"code":"outcome_unknown","retryable":true}                        | 200     | 1
            503; 503~~~true                                                        | 503     | 2
            hang up; 429~{"retryable":true}~~true                                  | 429     | 2
            403                                                                    | 403     | 1
            hang up; 403                                                           | unknown | 2
            504; 400                                                               | unknown | 2
            hang up; 409~{"code":"duplicate"}                                      | 409     | 2
            hang up; 402~~~~failed                                                 | 402     | 2
            hang up; 402~~~true                                                    | 402     | 2
            409~{"code":"in_progress","retryable":true}; 402~~~~failed             | 402     | 2
            503~~~~failed; 403                                                     | 403     | 2
            503~~~~unknown; 500~~~~failed                                          | unknown | 2
            hang up; 500~~~~failed                                                 | unknown | 2
            503~~3600~~failed                                                      | 503     | 1
            503~~~~done                                                            | 503     | 1
            500~~~~unknown                                                         | unknown | 1
            429~~3600~~unknown                                                     | unknown | 1
            504~~~~unknown; 409~{"code":"outcome_unknown"}                         | unknown | 2
            409~{"code":"outcome_unknown"}                                         | unknown | 1
            504~{"code":"outcome_unknown"}                                         | unknown | 1
            429~~3600                                                              | 429     | 1
            429~~Fri, 31 Dec 9999 23:59:59 GMT                                     | 429     | 1
            503~{"code":"store_unavailable","retryable":true}~3600                 | 503     | 1
            503~{"code":"upstream_unavailable","retryable":true}~3600              | 503     | 1
            503~~3600                                                              | unknown | 1
            409~{"code":"in_progress","retryable":true}~3600                       | unknown | 1
            hang up; 503~{"code":"store_unavailable","retryable":true}~3600        | unknown | 2
            """)
    void theAnswersDecideHowACallEnds(String answers, String outcome, int tries) {
        script = List.of(answers.split("; ", -1));
        for (HttpLibrary library : HttpLibrary.values()) {
            received.clear();
            RestClient client =
                    client(RETRIES).mutate().requestFactory(library.patient).build();
            assertThat(outcome(client, HttpMethod.POST, "tea"))
                    .as(library.name())
                    .isEqualTo(outcome);
            assertThat(received).as(library.name()).hasSize(tries).allSatisfy(each -> {
                assertThat(each.key()).hasSize(36).isEqualTo(received.get(0).key());
                assertThat(each.body()).isEqualTo("tea");
            });
        }
    }

    @ParameterizedTest
    @CsvSource({"PATCH, 201, true", "PUT, 503, false", "DELETE, 503, false"})
    void onlyPostAndPatchAreKeyedAndRetried(String method, String outcome, boolean keyed) {
        script = List.of("503");
        assertThat(outcome(client(RETRIES), HttpMethod.valueOf(method), "tea")).isEqualTo(outcome);
        assertThat(received.get(0).headers().containsKey("Idempotency-Key")).isEqualTo(keyed);
    }

    @Test
    void callsThatShareAClientShareNoKey() {
        script = List.of("503");
        RestClient client = client(RETRIES);
        List<CompletableFuture<String>> calls = IntStream.range(0, 8)
                .mapToObj(n -> CompletableFuture.supplyAsync(
                        () -> outcome(client, HttpMethod.POST, "order " + n), task -> new Thread(task).start()))
                .toList();
        assertThat(calls).map(CompletableFuture::join).containsOnly("201");
        Map<String, List<String>> bodies = received.stream()
                .collect(Collectors.groupingBy(Received::key, Collectors.mapping(Received::body, Collectors.toList())));
        assertThat(bodies.values()).hasSize(8).allSatisfy(tries -> assertThat(tries)
                .containsExactly(tries.get(0), tries.get(0)));
    }

    @Test
    void everyTryHasALaterInterceptorsHeaderOnce() {
        script = List.of("503", "hang up");
        post(RETRIES, (request, body, execution) -> {
            request.getHeaders().add("Tenant", "north");
            return execution.execute(request, body);
        });
        assertThat(received)
                .hasSize(3)
                .allSatisfy(each -> assertThat(each.headers().get("Tenant")).containsExactly("north"));
    }

    @ParameterizedTest
    @CsvSource({"429, java.lang.IllegalStateException", "hang up, dev.onceguard.client.OutcomeUnknownException"})
    void aLaterInterceptorThatFailsOnARetryHidesNoDoubt(String first, Class<?> thrown) {
        script = List.of(first);
        AtomicInteger tries = new AtomicInteger();
        assertThatThrownBy(() -> post(RETRIES, (request, body, execution) -> {
                    if (tries.incrementAndGet() == 2) {
                        throw new IllegalStateException("The login has expired");
                    }
                    return execution.execute(request, body);
                }))
                .isInstanceOf(thrown)
                .hasStackTraceContaining("The login has expired");
    }

    @Test
    void aServerThatDiesWithTheRequestLeavesNoRefusedConnectionAsTheCause() {
        script = List.of("hang up");
        AtomicBoolean refused = new AtomicBoolean();
        assertThatThrownBy(() -> post(RETRIES, (request, body, execution) -> {
                    try {
                        return execution.execute(request, body);
                    } catch (ConnectException e) {
                        refused.set(true);
                        // Ends the call here, whatever the machine's speed.
                        Thread.currentThread().interrupt();
                        throw e;
                    } finally {
                        if (!refused.get()) {
                            server.stop(0);
                        }
                    }
                }))
                .satisfies(thrown -> assertThat(Thread.interrupted()).isTrue())
                .isInstanceOfSatisfying(OutcomeUnknownException.class, unknown -> {
                    assertThat(unknown.key()).isEqualTo(received.get(0).key());
                    assertThat(unknown.contains(ConnectException.class)).isFalse();
                    assertThat(unknown).hasCauseInstanceOf(IOException.class);
                });
    }

    @ParameterizedTest
    @ValueSource(ints = {429, 503})
    void anInterruptEndsTheWaitAndIsKept(int status) throws InterruptedException {
        script = List.of(status + "~~50");
        CompletableFuture<RuntimeException> thrown = new CompletableFuture<>();
        AtomicBoolean stillInterrupted = new AtomicBoolean();
        Thread caller = new Thread(() -> {
            try {
                post(RETRIES);
            } catch (RuntimeException e) {
                stillInterrupted.set(Thread.currentThread().isInterrupted());
                thrown.complete(e);
            }
        });
        caller.start();
        await().pollInterval(Duration.ofMillis(5))
                .until(() -> !received.isEmpty() && caller.getState() == Thread.State.TIMED_WAITING);
        caller.interrupt();
        caller.join();

        assertThat(stillInterrupted).isTrue();
        assertThat(received).hasSize(1);
        if (status == 429) {
            assertThat(thrown.join())
                    .isInstanceOf(ResourceAccessException.class)
                    .hasCauseInstanceOf(InterruptedIOException.class);
        } else {
            assertThat(thrown.join()).isInstanceOf(OutcomeUnknownException.class);
        }
    }

    @Test
    void aSettingMakesACopy() {
        script = List.of("503");
        assertThat(outcome(client(RETRIES.withDeadline(Duration.ZERO)), HttpMethod.POST, "tea"))
                .isEqualTo("unknown");
        assertThat(outcome(client(RETRIES), HttpMethod.POST, "tea")).isEqualTo("201");
    }

    @Test
    void theBackOffDoublesUpToItsLimit() {
        Backoff backoff = new Backoff(Duration.ofSeconds(2), Duration.ofSeconds(60));
        assertThat(backoff.after(1)).isBetween(Duration.ofSeconds(1), Duration.ofSeconds(2));
        assertThat(backoff.after(4)).isBetween(Duration.ofSeconds(8), Duration.ofSeconds(16));
        assertThat(backoff.after(5000)).isBetween(Duration.ofSeconds(30), Duration.ofSeconds(60));
    }

    @Test
    void senselessSettingsAreRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> RETRIES.withDeadline(Duration.ofSeconds(-1)));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RETRIES.withBackoff(Duration.ZERO, Duration.ofSeconds(1)));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RETRIES.withBackoff(Duration.ofSeconds(2), Duration.ofSeconds(1)));
    }

    @ParameterizedTest
    @ValueSource(ints = {202, 402, 503})
    void anAnswerThatIsPendingIsReturnedWithItsKey(int status) {
        script = List.of("hang up", status + "~~~~pending");

        String answer = client(RETRIES)
                .post()
                .body("tea")
                .exchange((request, response) -> response.getStatusCode().value() + " "
                        + response.getHeaders().getFirst("Idempotency-Key"));

        assertThat(answer).isEqualTo(status + " " + received.get(0).key());
        assertThat(received).hasSize(2);
    }
}
