package dev.onceguard.testing;

import static org.awaitility.Awaitility.await;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import lombok.SneakyThrows;

/** An HTTP request that can be varied and sent any number of times. */
public final class Call {
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final HttpRequest request;

    private Call(HttpRequest.Builder request) {
        this.request = request.build();
    }

    public static Call to(int port, String method, String path) {
        return new Call(HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .timeout(Duration.ofSeconds(30))
                .method(method, HttpRequest.BodyPublishers.noBody()));
    }

    private HttpRequest.Builder copy() {
        return HttpRequest.newBuilder(request, (name, value) -> true);
    }

    public Call header(String name, String value) {
        return new Call(copy().header(name, value));
    }

    public Call key(String key) {
        return header("Idempotency-Key", key);
    }

    public Call newKey() {
        return key(UUID.randomUUID().toString());
    }

    public Call json(String body) {
        return body("application/json", body);
    }

    public Call form(String body) {
        return body("application/x-www-form-urlencoded", body);
    }

    public Call body(String type, String body) {
        return body(type, HttpRequest.BodyPublishers.ofString(body));
    }

    public Call body(String type, HttpRequest.BodyPublisher body) {
        return new Call(copy().setHeader("Content-Type", type).method(request.method(), body));
    }

    public Call timeout(Duration timeout) {
        return new Call(copy().timeout(timeout));
    }

    /** The same request, to another instance. */
    public Call at(int port) {
        return new Call(copy().uri(URI.create(request.uri().toString().replaceFirst(":\\d+", ":" + port))));
    }

    @SneakyThrows
    public Reply send() {
        return new Reply(CLIENT.send(request, HttpResponse.BodyHandlers.ofByteArray()));
    }

    public String outcome() {
        return send().outcome();
    }

    /** Sends it again for as long as it is told that its key is in progress. */
    public Reply onceEnded() {
        return await().until(this::send, reply -> !reply.outcome().equals("409 in_progress"));
    }

    public CompletableFuture<Reply> start() {
        return Together.background(this::send);
    }
}
