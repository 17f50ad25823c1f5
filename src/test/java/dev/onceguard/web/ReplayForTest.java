package dev.onceguard.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.IdempotencyException;
import dev.onceguard.Idempotent;
import dev.onceguard.RefusalCode;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.TokenGenerator;
import dev.onceguard.run.LedgerApp;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Reply;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Errors that are kept, and steps in handlers. Each run of the work writes a row. */
class ReplayForTest {
    static class Declined extends RuntimeException {}

    @EnableAutoConfiguration
    @RestController
    @RequiredArgsConstructor
    static class Payments {
        private final JdbcClient sql;
        private final Steps steps;

        @Idempotent(value = "decline", replayFor = "402")
        @PostMapping("/declines/{how}")
        public Object declines(@RequestHeader String job, @PathVariable String how) {
            sql.sql("INSERT INTO effects VALUES (?, 'row', 0)").param(job).update();
            return switch (how) {
                case "returned" ->
                    ResponseEntity.status(402).header("Decline", "funds").body(UUID.randomUUID());
                case "handled" -> throw new Declined();
                case "page" -> throw new ResponseStatusException(HttpStatus.PAYMENT_REQUIRED, "no funds");
                case "502" -> ResponseEntity.status(502).body(UUID.randomUUID());
                case "unhandled" -> throw new IllegalStateException();
                case "refusal" -> throw new IdempotencyException(RefusalCode.STORE_UNAVAILABLE);
                case "wrapped-refusal" ->
                    throw new IllegalStateException(new IdempotencyException(RefusalCode.IN_PROGRESS));
                case "timeout" -> throw new UncheckedIOException(new SocketTimeoutException());
                default -> CompletableFuture.failedFuture(new Declined());
            };
        }

        @Idempotent(
                value = "stripe",
                replayFor = {"4xx", "5xx"},
                noRetryFor = SocketTimeoutException.class)
        @PostMapping("/stripe/{how}")
        public Object stripe(
                @RequestHeader String job, @PathVariable String how, @RequestParam(defaultValue = "0") int n) {
            return declines(job, how);
        }

        @Idempotent(value = "audit", replayFor = "402", transactional = true)
        @PostMapping("/transactional/{how}")
        public Object transactional(@RequestHeader String job, @PathVariable String how) {
            return declines(job, how);
        }

        @Idempotent(value = "steps", token = true)
        @PostMapping("/token")
        public ResponseEntity<String> token(@RequestHeader String job, @RequestHeader int status) {
            return ResponseEntity.status(status)
                    .body(steps.run(
                            Step.of("charge", String.class),
                            attempt -> "charge " + Job.named(job).run("")));
        }

        @Idempotent("steps")
        @PostMapping("/key")
        public Callable<ResponseEntity<String>> key(@RequestHeader String job, @RequestHeader int status) {
            return () -> token(job, status);
        }

        @ExceptionHandler
        ResponseEntity<UUID> declined(Declined e) {
            return ResponseEntity.status(402).body(UUID.randomUUID());
        }
    }

    @AutoClose
    static final Database database = LedgerApp.database("h2");

    @AutoClose
    static final App app = App.start(
            Payments.class,
            database.with(
                    "springdoc.api-docs.enabled=true",
                    "spring.web.error.include-message=always",
                    "logging.level.org.apache.catalina=OFF"));

    private final Job job = Job.create();

    @ParameterizedTest
    @CsvSource({
        "/declines/returned, 402, 402 replay, 1",
        "/declines/handled, 402, 402 replay, 1",
        "/declines/page, 402, 402 replay, 1",
        "/declines/future, 402, 402 replay, 1",
        "/declines/502, 502, 502, 2",
        "/declines/unhandled, 500, 500, 2",
        "/stripe/502, 502, 502 replay, 1",
        "/stripe/unhandled, 500, 500 replay, 1",
        "/stripe/refusal, 503 store_unavailable, 503 store_unavailable, 2",
        "/stripe/wrapped-refusal, 500, 500, 2",
        "/stripe/timeout, 500, 409 outcome_unknown, 1",
        "/transactional/returned, 402, 402 replay, 1",
        "/transactional/handled, 402, 402 replay, 0",
        "/transactional/502, 502, 502, 0"
    })
    void aListedStatusIsKeptAndAnyOtherFreesTheKey(String path, String first, String second, int rows) {
        Reply one = job.at(app, path).send();
        Reply two = job.at(app, path).send();
        assertThat(List.of(one.outcome(), two.outcome())).containsExactly(first, second);
        assertThat(LedgerApp.rows(database, job)).hasSize(rows);
        if (two.replayed()) {
            assertThat(two.header("Decline")).isEqualTo(one.header("Decline"));
            assertThat(two.json().isObject() ? two.json().get("error") : two.json())
                    .isEqualTo(one.json().isObject() ? one.json().get("error") : one.json());
        }
    }

    @Test
    void aDeclineBindsItsKeyAndKeepsItsReason() {
        Call call = job.at(app, "/declines/page").json("{\"card\":1}");
        call.send();
        assertThat(call.send().json().get("message").asString()).isEqualTo("no funds");
        assertThat(call.json("{\"card\":2}").outcome()).isEqualTo("422 key_reused");
    }

    @Test
    void aRejectionFromBeforeTheClaimIsNotKept() {
        assertThat(Stream.of("?n=many", "?n=many", "?n=1"))
                .extracting(query -> job.at(app, "/stripe/returned" + query).outcome())
                .containsExactly("400", "400", "402");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/key", "/token"})
    void aHandlerThatAnswers502AfterItsStepChargesOnce(String path) {
        Call call = job.withoutKey(app, path)
                .key(
                        path.equals("/key")
                                ? job.id
                                : app.bean(TokenGenerator.class)
                                        .generatorToken("steps")
                                        .token());
        Function<String, Call> ending = status -> call.header("Status", status).json("{\"sentAt\":1}");
        assertThat(List.of(
                        ending.apply("502"),
                        ending.apply("201").json("{\"sentAt\":2}"),
                        ending.apply("502"),
                        ending.apply("201")))
                .extracting(Call::outcome)
                .containsExactly("502", "422 key_reused", "502", "201");
        assertThat(job.runs()).isOne();
    }

    @Test
    void aTokenWhoseWorkHadAStepIsPutBackForAsLongAsTheStepIsKept() {
        String token = app.bean(TokenGenerator.class).generatorToken("steps").token();
        job.withoutKey(app, "/token").key(token).header("Status", "502").send();
        assertThat(database.count("SELECT expires_at FROM onceguard_record WHERE id = ?", "idempotent:" + token))
                .isGreaterThan(Instant.now().plus(Duration.ofHours(23)).toEpochMilli());
    }

    @Test
    void theDescriptionSaysWhichErrorsAreFinal() {
        assertThat(app.get("/v3/api-docs")
                        .send()
                        .json()
                        .get("paths")
                        .get("/stripe/{how}")
                        .at("/post/description")
                        .asString())
                .contains("4xx or 5xx is final");
    }
}
