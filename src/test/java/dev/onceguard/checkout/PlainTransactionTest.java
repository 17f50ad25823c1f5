package dev.onceguard.checkout;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.RedisProcess;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.sql.SQLNonTransientConnectionException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;

/** Transactional steps whose records are in Redis. */
@Tag("full")
class PlainTransactionTest {
    private static final RedisProcess redis = new RedisProcess();
    private static final Database database = new Database("h2");
    private static final App app = App.start(
            Shop.class,
            database.with(
                    "onceguard.store=redis",
                    redis.property(),
                    "onceguard.status-path=/status",
                    "management.endpoints.web.exposure.include=onceguard",
                    "management.endpoint.onceguard.access=unrestricted"));

    private static final ThreadLocal<Boolean> LOSES_REPLY = new ThreadLocal<>();
    private static final Set<String> charges = ConcurrentHashMap.newKeySet();

    private final String key = UUID.randomUUID().toString();

    @EnableAutoConfiguration
    @RestController
    @RequiredArgsConstructor
    static class Shop {
        private final Steps steps;
        private final JdbcClient sql;

        @Bean
        static PlatformTransactionManager transactionManager(DataSource source) {
            return new JdbcTransactionManager(source) {
                @Override
                protected void doCommit(DefaultTransactionStatus status) {
                    super.doCommit(status);
                    if (LOSES_REPLY.get() != null) {
                        LOSES_REPLY.remove();
                        throw new TransactionSystemException(
                                "No reply", new SQLNonTransientConnectionException("Closed", "08006"));
                    }
                }
            };
        }

        @Idempotent(value = "checkout", finishWithin = "2s")
        @PostMapping("/checkout")
        void checkout(
                @RequestHeader("Idempotency-Key") String key, @RequestParam String form, @RequestParam String fault) {
            steps.runWithoutResult(
                    Step.of("charge").withUndo((nothing, attempt) -> charges.remove(key)), attempt -> charges.add(key));
            steps.runWithoutResult(
                    Step.of("reserve")
                            .withTransactional(true)
                            .withUndo((nothing, attempt) -> write(key, "release", fault)),
                    attempt -> write(key, "reserve", fault));
            Step<String> save = Step.of("save", String.class);
            steps.run(
                    switch (form) {
                        case "lookup" -> save.withLookup(attempt -> Optional.empty(), Duration.ZERO);
                        case "rerun" -> save.withOnCrash(OnCrash.RERUN).withTransactional(true);
                        default -> save.withTransactional(true);
                    },
                    attempt -> write(fault.equals("save") || fault.equals("none") ? key : null, "save", fault));
        }

        @Idempotent(value = "mixed", finishWithin = "1h")
        @PostMapping("/mixed")
        void chargeInTransaction(@RequestHeader("Idempotency-Key") String key) {
            steps.runWithoutResult(Step.of("charge").withOnCrash(OnCrash.RERUN).withTransactional(true), attempt -> {
                if (charges.add(key)) {
                    throw new UncheckedIOException(new SocketTimeoutException());
                }
                write(key, "save", "none");
            });
        }

        private String write(String key, String entry, String fault) {
            sql.sql("INSERT INTO books VALUES (?, ?)").params(key, entry).update();
            if (fault.equals(entry)) {
                LOSES_REPLY.set(true);
            }
            return entry;
        }
    }

    @BeforeAll
    static void createTable() {
        database.sql()
                .sql("CREATE TABLE books (job VARCHAR(36) NOT NULL, entry VARCHAR(10))")
                .update();
    }

    @AfterAll
    static void stop() {
        app.close();
        database.close();
        redis.close();
    }

    private String send(String form, String fault) {
        return app.post("/checkout?form=" + form + "&fault=" + fault).key(key).outcome();
    }

    private List<String> books() {
        return database.sql()
                .sql("SELECT entry FROM books WHERE job = ?")
                .param(key)
                .query(String.class)
                .list();
    }

    private JsonNode awaitState(String state) {
        return await().until(
                        () -> app.get("/actuator/onceguard?type=checkout&key=" + key)
                                .send()
                                .json(),
                        entry -> entry.get("state").asString().equals(state));
    }

    @Test
    void theOrderIsSaved() {
        assertThat(send("transactional", "none")).isEqualTo("200");
        assertThat(books()).containsExactly("reserve", "save");
    }

    @ParameterizedTest
    @ValueSource(strings = {"transactional", "rerun", "lookup"})
    void aSaveThatAlwaysFailsIsRefunded(String form) {
        assertThat(send(form, "constraint")).isEqualTo("409 in_progress");

        awaitState("cancelled");

        assertThat(books()).containsExactly("reserve", "release");
        assertThat(charges).doesNotContain(key);
    }

    @Test
    void aRollbackDoesNotHideAKeyedCallThatTimedOut() {
        assertThat(app.post("/mixed").key(key).outcome()).isEqualTo("409 in_progress");

        await().until(this::books, List.of("save")::equals);
    }

    @Test
    void aCommitWithNoReplyIsNeitherRepeatedNorRefunded() {
        send("transactional", "save");

        assertThat(awaitState("stuck").at("/steps/2/state").asString()).isEqualTo("in_doubt");
        assertThat(books()).containsExactly("reserve", "save");
        assertThat(charges).contains(key);
    }

    @ParameterizedTest
    @CsvSource({"done, 1", "rerun, 2"})
    void anUndoWhoseCommitHadNoReplyWaitsForAPerson(String resolution, int releases) {
        send("transactional", "release");
        JsonNode step = awaitState("stuck").at("/steps/1");
        assertThat(step.get("state").asString()).isEqualTo("undo_in_doubt");
        assertThat(books()).containsExactly("reserve", "release");

        assertThat(app.post("/actuator/onceguard/" + step.get("id").asString())
                        .json("{\"resolution\":\"" + resolution + "\"}")
                        .outcome())
                .isEqualTo("200");

        await().until(() -> books().size() == 1 + releases && charges.contains(key) == (releases == 2));
    }
}
