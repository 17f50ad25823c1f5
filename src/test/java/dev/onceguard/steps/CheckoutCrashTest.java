package dev.onceguard.steps;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.run.LedgerApp;
import dev.onceguard.testing.App;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.SharedRedis;
import dev.onceguard.testing.Together;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The owner of a checkout is a JVM of its own. Retries go to an instance in this one, and nobody is an operator. */
@Tag("full")
@ParameterizedClass
@ValueSource(strings = {"redis", "jdbc"})
@RequiredArgsConstructor
class CheckoutCrashTest {
    private final String store;

    @AutoClose
    private final Provider provider = new Provider();

    @AutoClose
    private final Database database = CheckoutApp.database();

    private String[] properties() {
        return database.with(
                SharedRedis.property(), provider.property(), "onceguard.store=" + store, "onceguard.lease=2s");
    }

    private static CompletableFuture<Reply> pause(AppProcess owner, Job job, String path, String point) {
        CompletableFuture<Reply> reply =
                job.at(owner, path).header("Pause", point).start();
        await().until(() -> owner.get("/paused/" + job.id).send().text(), "true"::equals);
        return reply;
    }

    private void assertPaidOnce(String point, Job job, Reply receipt) {
        assertThat(receipt.status()).as(point).isEqualTo(201);
        assertThat(provider.charges.get(job.id)).as(point).singleElement().matches(receipt.text()::contains);
        assertThat(LedgerApp.rows(database, job)).as(point).containsExactly(receipt.text());
        assertThat(provider.messages.get(job.id)).as(point).hasSize(1);
    }

    @Test
    void aKillAtAnyPointLeavesOneChargeOneRowAndOneMessage() {
        try (AppProcess owner = AppProcess.of(CheckoutApp.class, properties());
                App successor = App.start(CheckoutApp.class, properties())) {
            owner.ready();
            Map<String, Job> jobs = new LinkedHashMap<>();
            for (String step : List.of("charge", "save", "publish")) {
                Stream.of("before ", "entering ", "leaving ", "after ")
                        .forEach(place -> jobs.put(place + step, Job.create()));
            }
            List<CompletableFuture<Reply>> firsts = jobs.entrySet().stream()
                    .map(job -> pause(owner, job.getValue(), "/checkout", job.getKey()))
                    .toList();
            Job blind = Job.create();
            CompletableFuture<Reply> blindFirst = pause(owner, blind, "/checkout?searchable=false", "leaving charge");
            owner.kill();

            jobs.forEach((point, job) ->
                    assertPaidOnce(point, job, job.at(successor, "/checkout").onceEnded()));
            assertThat(blind.at(successor, "/checkout?searchable=false")
                            .onceEnded()
                            .outcome())
                    .isEqualTo("409 outcome_unknown");
            assertThat(provider.charges.get(blind.id)).hasSize(1);
            assertThat(firsts).allMatch(CompletableFuture::isCompletedExceptionally);
            assertThat(blindFirst).isCompletedExceptionally();
        }
    }

    @Test
    void anOwnerPausedBetweenTwoStepsAndItsSuccessorRunTheNextOnce() {
        try (AppProcess owner = AppProcess.of(CheckoutApp.class, properties());
                App successor = App.start(CheckoutApp.class, properties())) {
            Job finished = Job.create();
            Job inside = Job.create();
            CompletableFuture<Reply> wakesAfter = pause(owner.ready(), finished, "/checkout", "after charge");
            CompletableFuture<Reply> wakesDuring = pause(owner, inside, "/checkout", "after charge");
            owner.signal("STOP");

            Reply receipt = finished.at(successor, "/checkout").onceEnded();
            CompletableFuture<Reply> saving = Together.background(() -> inside.at(successor, "/checkout")
                    .header("Pause", "leaving save")
                    .onceEnded());
            await().until(() -> inside.runs() == 1);
            owner.signal("CONT");
            Stream.of(finished, inside)
                    .forEach(job -> owner.post("/open/" + job.id).send());

            assertThat(List.of(wakesAfter.join().outcome(), wakesDuring.join().outcome()))
                    .containsOnly("409 in_progress");
            inside.open();
            assertPaidOnce("the owner woke after the step", finished, receipt);
            assertPaidOnce("the owner woke during the step", inside, saving.join());
        }
    }
}
