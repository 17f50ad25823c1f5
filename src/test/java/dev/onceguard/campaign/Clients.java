package dev.onceguard.campaign;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.testing.Call;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Together;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import lombok.RequiredArgsConstructor;

/** Clients that retry and repeat. Pairs of them race for the same keys, and two callers use each key. */
@RequiredArgsConstructor
final class Clients {
    static final int COUNT = 16;
    private static final int PATIENCE_MILLIS = 1500;

    private final History history;
    private final UnaryOperator<String> pathOfJob;
    /** Whether some requests are given up midway, by the client or by a timeout that it asks the server for. */
    private final boolean impatient;

    private final AtomicLong turns = new AtomicLong();

    /** Every fourth client goes through the proxies. */
    void runUntil(BooleanSupplier over, List<Integer> direct, List<Integer> proxied, long seed) {
        Together.run(COUNT, client -> {
            Random random = new Random(seed + client);
            List<Integer> ports = client % 4 == 0 ? proxied : direct;
            while (!over.getAsBoolean()) {
                long turn = turns.getAndIncrement();
                String job = (turn % 4 < 2 ? "one/" : "two/") + turn / 4;
                for (int tries = 0, answered = 0; tries < 8 && answered < 3; tries++) {
                    int port = ports.get(random.nextInt(ports.size()));
                    String outcome = impatient ? sendImpatiently(job, port, random) : send(job, port);
                    answered += outcome.startsWith("201") ? 1 : 0;
                    LockSupport.parkNanos(
                            MILLISECONDS.toNanos(outcome.startsWith("503") ? 100 : outcome.startsWith("409") ? 3 : 0));
                }
            }
            return client;
        });
    }

    /** Each write is sent once, and noted if it is acknowledged. */
    void writeUnguardedUntil(BooleanSupplier over, List<Integer> ports) {
        for (int turn = 0; !over.getAsBoolean(); turn++) {
            String id = "unguarded-" + turn;
            try {
                if (Call.to(ports.get(turn % ports.size()), "POST", "/unguarded")
                                .key(id)
                                .timeout(Duration.ofMillis(500))
                                .send()
                                .status()
                        == 201) {
                    history.acknowledged.add(id);
                }
            } catch (Exception unanswered) {
                // Its row may or may not be there.
            }
            LockSupport.parkNanos(MILLISECONDS.toNanos(5));
        }
    }

    private String sendImpatiently(String job, int port, Random random) {
        int millis = 1 + random.nextInt(120);
        return switch (random.nextInt(20)) {
            case 0 -> send(job, port, millis, Map.of());
            case 1 -> send(job, port, PATIENCE_MILLIS, Map.of("Timeout", String.valueOf(millis)));
            default -> send(job, port);
        };
    }

    String send(String job, int port) {
        return send(job, port, PATIENCE_MILLIS, Map.of());
    }

    /**
     * On HttpURLConnection, which leaves far more of the cores to the servers than HttpClient does. It closes its socket when its
     * patience ends.
     */
    private String send(String job, int port, int patienceMillis, Map<String, String> headers) {
        String outcome;
        String body = "";
        try {
            HttpURLConnection http = (HttpURLConnection) URI.create("http://127.0.0.1:" + port + pathOfJob.apply(job))
                    .toURL()
                    .openConnection();
            http.setRequestMethod("POST");
            http.setConnectTimeout(1000);
            http.setReadTimeout(patienceMillis);
            headers.forEach(http::setRequestProperty);
            http.setRequestProperty("Accept", "*/*");
            http.setRequestProperty("User", job.substring(0, 3));
            http.setRequestProperty("Idempotency-Key", job.substring(4));
            int status = http.getResponseCode();
            try (InputStream in = status < 400
                    ? http.getInputStream()
                    : requireNonNullElse(http.getErrorStream(), InputStream.nullInputStream())) {
                body = new String(in.readAllBytes(), UTF_8);
            }
            if (body.length() < http.getContentLengthLong()) {
                throw new EOFException();
            }
            // No guard holds that handler's response, so Spring lets its status race with the page of the timeout
            // around it.
            boolean timedOut = pathOfJob.apply(job).equals("/calling") && body.contains("\"status\":504");
            outcome = Reply.outcome(timedOut ? 504 : status, body, http.getHeaderField("Idempotent-Replayed") != null);
        } catch (IOException e) {
            outcome = History.NO_ANSWER;
        }
        history.note(job, outcome, body);
        return outcome;
    }
}
