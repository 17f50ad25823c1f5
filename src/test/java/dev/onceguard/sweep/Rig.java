package dev.onceguard.sweep;

import dev.onceguard.budget.BufferBudget;
import dev.onceguard.testing.App;
import dev.onceguard.testing.FaultProxy;
import dev.onceguard.testing.R2dbc;
import dev.onceguard.testing.ReactiveServer;
import dev.onceguard.testing.RedisProcess;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;

/** The bank on one server, with its Redis behind a proxy, its PostgreSQL, and a client. */
final class Rig implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(10);

    private final RedisProcess redis = new RedisProcess();
    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    /** A client may close a cancelled request's connection after it has given that to its next request. */
    private final HttpClient leaving =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    final FaultProxy proxy = new FaultProxy(redis.port);
    final Ledger ledger = new Ledger();
    final WebServer server;
    final App app;

    Rig(WebServer server) {
        this.server = server;
        app = App.start(
                Bank.class,
                ReactiveServer.properties(
                        server.name().toLowerCase(Locale.ROOT),
                        "spring.data.redis.url=redis://127.0.0.1:" + proxy.port(),
                        "onceguard.store-timeout=1s",
                        R2dbc.property(ledger.port())));
    }

    /** Cancelling the future closes the connection. */
    CompletableFuture<HttpResponse<byte[]>> send(String path, String key, String sender) {
        return (sender.equals(Visit.FIRST) ? leaving : client)
                .sendAsync(
                        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + app.port() + path))
                                .timeout(PATIENCE)
                                .header("Idempotency-Key", key)
                                .header("Sender", sender)
                                .header("Content-Type", "text/plain")
                                .POST(HttpRequest.BodyPublishers.ofString(Transfers.PADDING))
                                .build(),
                        HttpResponse.BodyHandlers.ofByteArray());
    }

    long buffered() {
        return app.bean(BufferBudget.class).used();
    }

    @Override
    public void close() {
        // First, since the application's pool waits for a connection that is stuck.
        ledger.close();
        app.close();
        proxy.close();
        redis.close();
    }
}
