package dev.onceguard.run;

import static dev.onceguard.run.LedgerApp.rows;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.App;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.FaultProxy;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Together;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What only a database server and separate processes can show. */
@Tag("full")
abstract class SqlFaults extends TransactionalTest {
    @ParameterizedTest
    @CsvSource({"/row, 503 store_unavailable, 201 replay", "/separate, 500, 409 outcome_unknown"})
    void aConnectionCutDuringTheCommitEndsInOneRow(String path, String first, String retry) {
        try (FaultProxy proxy = new FaultProxy(database.port);
                App cutOff = App.start(
                        LedgerApp.class, database.with("spring.datasource.url=" + database.url(proxy.port())))) {
            proxy.cutAfter.set("COMMIT\0".substring(0, kind().equals("postgresql") ? 7 : 6));
            assertThat(job.at(cutOff, path).outcome()).isEqualTo(first);
            assertThat(job.at(app, path).onceEnded().outcome()).isEqualTo(retry);
            assertThat(rows(database, job)).hasSize(1);
        }
    }

    @Test
    void aConnectionCutWhileTheRecordIsWrittenIsARefusalAndTheRetryRuns() {
        try (FaultProxy proxy = new FaultProxy(database.port);
                App cutOff = App.start(
                        LedgerApp.class, database.with("spring.datasource.url=" + database.url(proxy.port())))) {
            proxy.cutAfter.set("UPDATE onceguard_record ");
            assertThat(job.at(cutOff, "/row").outcome()).isEqualTo("503 store_unavailable");
            assertThat(job.at(app, "/row").onceEnded().outcome()).isEqualTo("201");
            assertThat(rows(database, job)).hasSize(1);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"frozen", "down"})
    void withoutItsDatabaseAClaimIsRefusedInTime(String fault) {
        try (Database own = LedgerApp.database(kind());
                App alone = App.start(LedgerApp.class, own.with())) {
            List<Call> calls = Stream.generate(() -> Job.create().at(alone, "/row"))
                    .limit(20)
                    .toList();
            assertThat(job.at(alone, "/row").outcome()).isEqualTo("201");
            if (fault.equals("frozen")) {
                own.signal("STOP");
            } else {
                own.kill();
            }
            assertThat(Together.run(
                            20, i -> calls.get(i).timeout(Duration.ofSeconds(3)).outcome()))
                    .containsOnly("503 store_unavailable");
            if (fault.equals("frozen")) {
                own.signal("CONT");
                calls.forEach(call -> await().until(call::outcome, "201"::equals));
            }
        }
    }

    @Test
    void aPausedOwnerThatWakesAfterATakeoverRollsBack() {
        try (AppProcess owner = AppProcess.of(LedgerApp.class, database.with("onceguard.lease=1s"))
                .ready()) {
            CompletableFuture<Reply> first =
                    job.at(owner, "/row").header("Script", "linger").start();
            await().until(() -> owner.get("/runs/" + job.id).send().text(), "1"::equals);
            owner.signal("STOP");
            Reply successor = await().until(job.at(app, "/row")::send, reply -> reply.status() == 201);
            owner.signal("CONT");

            assertThat(first.join().outcome()).isEqualTo("409 in_progress");
            assertThat(rows(database, job)).containsExactly(successor.text());
            assertThat(database.count("SELECT attempt FROM effects WHERE job = ?", job.id))
                    .isEqualTo(2);
        }
    }

    @Test
    void throughFourKillsEveryKeyHasOneRowAndEveryClientIsToldIt() {
        String[] properties = database.with("onceguard.lease=1s", "spring.datasource.hikari.maximum-pool-size=16");
        try (AppProcess one = AppProcess.of(LedgerApp.class, properties);
                AppProcess two = AppProcess.of(LedgerApp.class, properties)) {
            List<AppProcess> instances = List.of(one.ready(), two.ready());
            Map<String, String> told = new ConcurrentHashMap<>();
            AtomicBoolean stop = new AtomicBoolean();
            CompletableFuture<?> clients = Together.background(() -> Together.run(24, client -> {
                while (!stop.get()) {
                    Job each = Job.named("kill-" + UUID.randomUUID());
                    told.put(each.id, insist(each, instances));
                    LockSupport.parkNanos(MILLISECONDS.toNanos(100));
                }
                return client;
            }));
            List<Job> hit = new ArrayList<>();
            for (int kill = 0; kill < 4; kill++) {
                AppProcess victim = instances.get(kill % 2);
                Job running = Job.named("kill-" + UUID.randomUUID());
                CompletableFuture<Reply> lost =
                        running.at(victim, "/row").header("Script", "wait").start();
                await().until(() -> victim.get("/runs/" + running.id).send().text(), "1"::equals);
                victim.kill();
                assertThatThrownBy(lost::join).hasCauseInstanceOf(IOException.class);
                victim.start();
                told.put(running.id, insist(running, instances));
                hit.add(running);
                victim.ready();
            }
            stop.set(true);
            clients.join();

            assertThat(database
                            .sql()
                            .sql("SELECT job, id FROM effects WHERE job LIKE 'kill-%'")
                            .query((row, n) -> row.getString(1) + "=" + row.getString(2))
                            .list()
                            .stream()
                            .sorted()
                            .toList())
                    .hasSizeGreaterThan(100)
                    .isEqualTo(told.entrySet().stream()
                            .map(Object::toString)
                            .sorted()
                            .toList());
            assertThat(hit).allMatch(each -> database.count("SELECT attempt FROM effects WHERE job = ?", each.id) == 2);
        }
    }

    private static String insist(Job job, List<AppProcess> instances) {
        AtomicInteger turn = new AtomicInteger(job.id.hashCode() & 1);
        return await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(100))
                .ignoreExceptionsInstanceOf(IOException.class)
                .until(
                        () -> {
                            Reply reply = job.at(instances.get(turn.incrementAndGet() % 2), "/row")
                                    .send();
                            assertThat(reply.outcome())
                                    .isIn("201", "201 replay", "409 in_progress", "503 store_unavailable");
                            return reply;
                        },
                        reply -> reply.status() == 201)
                .text();
    }
}
