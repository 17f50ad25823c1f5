package dev.onceguard.evidence;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.Operation;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.client.IdempotentRetries;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Ports;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import lombok.SneakyThrows;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.http.HttpStatus;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.publisher.Mono;

/** Blocking work that does what the words of a script say, one after the other. */
class Scripts {
    /** The application's own no, which {@code onceguard.retry-for} names. */
    static class OutOfStock extends RuntimeException {}

    static class NotYourOrder extends AccessDeniedException {
        NotYourOrder() {
            super("not yours");
        }
    }

    @ResponseStatus(HttpStatus.BAD_REQUEST)
    static class InvalidTimeoutException extends RuntimeException {}

    static class Rows {
        private static final String SLOW = "SELECT MAX(RAND()) FROM SYSTEM_RANGE(1, 10000000000)";

        private final JdbcClient sql;

        Rows(JdbcClient sql) {
            this.sql = sql;
        }

        @Transactional
        void save(String job) {
            sql.sql("INSERT INTO effects VALUES (?, 'row', 0)").param(job).update();
        }

        @Transactional(readOnly = true)
        void read() {
            sql.sql("SELECT COUNT(*) FROM effects").query(Long.class).single();
        }

        @Transactional
        void timeOutInTransaction() {
            timeOut();
        }

        void timeOut() {
            sql.sql(SLOW).withQueryTimeout(1).query(Double.class).single();
        }
    }

    static class Clicks {
        @Idempotent(value = "click", debounce = "1s")
        void failOn(String job) {
            throw new IllegalStateException("asked to fail");
        }
    }

    private static final Duration PATIENCE = Duration.ofMillis(300);

    private final Rows rows;
    private final Clicks clicks;
    private final IdempotencyGuard guard;
    private final Steps steps;
    private final AsyncTaskExecutor pool;
    private final String callee;
    private final RestClient hasty;
    private final RestClient patient = RestClient.builder()
            .requestFactory(new JdkClientHttpRequestFactory())
            .build();
    private final RestClient keyed;

    Scripts(
            Rows rows,
            Clicks clicks,
            IdempotencyGuard guard,
            Steps steps,
            AsyncTaskExecutor pool,
            @Value("${callee}") String callee) {
        this.rows = rows;
        this.clicks = clicks;
        this.guard = guard;
        this.steps = steps;
        this.pool = pool;
        this.callee = callee;
        JdkClientHttpRequestFactory timed = new JdkClientHttpRequestFactory();
        timed.setReadTimeout(PATIENCE);
        hasty = RestClient.builder().requestFactory(timed).build();
        keyed = patient.mutate()
                .requestInterceptor(IdempotentRetries.withDefaults().withDeadline(Duration.ZERO))
                .build();
    }

    /** Counts a run, and returns the status to answer. */
    int play(String job, String script) {
        Job.named(job).run("");
        int status = 201;
        for (String word : script.split(" ", -1)) {
            if (word.matches("\\d+")) {
                status = Integer.parseInt(word);
            } else {
                act(job, word);
            }
        }
        return status;
    }

    /** A word may wrap others, as in {@code step:call+throw}. */
    @SneakyThrows
    private void act(String job, String word) {
        String[] parts = word.split(":", 2);
        Runnable inner = () -> List.of(parts[1].split("\\+", -1)).forEach(each -> act(job, each));
        switch (parts[0]) {
            case "commit" -> rows.save(job);
            case "read" -> rows.read();
            case "sql-timeout" -> rows.timeOut();
            case "sql-timeout-in-transaction" -> rows.timeOutInTransaction();
            case "post" -> send(parts[1].equals("stall") ? hasty : patient, parts[1], job);
            case "keyed" -> send(keyed, parts[1], job);
            case "derived" ->
                send(
                        keyed.mutate()
                                .defaultHeader(
                                        "Idempotency-Key",
                                        guard.currentAttempt().derivedKey())
                                .build(),
                        parts[1],
                        job);
            case "async" -> pool.submit(inner).get();
            case "invalid" -> throw new InvalidTimeoutException();
            case "get" -> hasty.get().uri(callee + "/" + parts[1]).retrieve().toBodilessEntity();
            case "connect" ->
                patient.post()
                        .uri("http://127.0.0.1:" + Ports.free())
                        .retrieve()
                        .toBodilessEntity();
            case "reactor-timeout" -> reactive("stall", job).timeout(PATIENCE).block();
            case "reactor" -> reactive(parts[1], job).block();
            case "future-timeout" ->
                reactive("stall", job)
                        .toFuture()
                        .orTimeout(PATIENCE.toMillis(), MILLISECONDS)
                        .get();
            case "cancel" -> {
                CompletableFuture<?> call = new CompletableFuture<>();
                call.cancel(true);
                call.join();
            }
            case "interrupt" -> {
                Thread.currentThread().interrupt();
                new CompletableFuture<>().get();
            }
            case "throw" -> throw new IllegalStateException("asked to fail");
            case "bad-file" -> throw new IOException("Line 7 has no amount");
            case "out-of-stock" -> throw new OutOfStock();
            case "deny" -> throw new NotYourOrder();
            case "status" -> throw new ResponseStatusException(HttpStatus.valueOf(Integer.parseInt(parts[1])));
            case "nested" ->
                guard.run(Operation.of("nested", job).withOnCrash(OnCrash.RERUN), Void.class, attempt -> {
                    inner.run();
                    return null;
                });
            case "debounced" -> {
                try {
                    clicks.failOn(job);
                } catch (IllegalStateException expected) {
                    inner.run();
                }
            }
            case "step" -> steps.runWithoutResult(Step.of("step").withOnCrash(OnCrash.RERUN), attempt -> inner.run());
            case "held-step" -> steps.runWithoutResult(Step.of("step"), attempt -> inner.run());
            default -> throw new AssertionError(word);
        }
    }

    private void send(RestClient client, String path, String job) {
        client.post().uri(callee + "/" + path + "?" + job).retrieve().toBodilessEntity();
    }

    private Mono<?> reactive(String path, String job) {
        return WebClient.create(callee)
                .post()
                .uri("/" + path + "?" + job)
                .retrieve()
                .toBodilessEntity();
    }
}
