package dev.onceguard.pressure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.Idempotent;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.engine.Engine;
import dev.onceguard.store.Threads;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.StoreInterceptor;
import dev.onceguard.web.GuardedApp;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** The store throws an Error when it is called, as a full heap would, on whichever of the guard's threads calls it. */
@Tag("full")
class ErrorsInTheGuardTest {
    private static final Map<String, AtomicInteger> ERRORS_LEFT = new ConcurrentHashMap<>();

    @Import(GuardedApp.class)
    static class Application {
        @Bean
        static BeanPostProcessor failingStore() {
            return new StoreInterceptor(call -> {
                if (ERRORS_LEFT
                                .getOrDefault(StoreInterceptor.purpose(call), new AtomicInteger())
                                .getAndDecrement()
                        > 0) {
                    throw new OutOfMemoryError("asked to run out");
                }
                return call.proceed();
            });
        }

        @Idempotent(value = "forgotten", key = "#key")
        public CompletableFuture<String> neverCompleted(String key) {
            return new CompletableFuture<>();
        }
    }

    @AutoClose
    static final App app = App.start(
            Application.class, "onceguard.store=memory", "onceguard.lease=2s", "onceguard.limits.buffer-size=16MB");

    private final Job job = Job.create();

    private static AtomicInteger fail(String call, int times) {
        ERRORS_LEFT.put(call, new AtomicInteger(times));
        return ERRORS_LEFT.get(call);
    }

    @ParameterizedTest
    @CsvSource({"complete, '', 201, 201 replay", "release, fail, 200, 201", "claim, '', 503 store_unavailable, 201"})
    void theRunEndsAndTheBacklogGoesOn(String step, String script, String first, String retry) {
        AtomicInteger left = fail(step, step.equals("claim") ? 1 : 3);
        assertThat(job.at(app, "/charge").header("Script", script).outcome()).isEqualTo(first);
        await().until(app.bean(Engine.class)::isIdle);
        assertThat(job.at(app, "/charge").outcome()).isEqualTo(retry);
        assertThat(left).hasValueLessThanOrEqualTo(0);
    }

    @Test
    void answersThatWaitForTheStoreCountAgainstTheBudget() {
        BufferBudget budget = app.bean(BufferBudget.class);
        Stream.of("complete", "renew").forEach(step -> fail(step, 1_000_000));
        List<Call> calls = Stream.generate(() -> app.post("/echo").newKey().body("text/plain", "x".repeat(900_000)))
                .limit(20)
                .toList();
        assertThat(calls).extracting(Call::outcome).containsOnly("200");
        assertThat(budget.used()).isBetween(8L << 20, 16L << 20);

        ERRORS_LEFT.clear();
        await().until(() -> app.bean(Engine.class).isIdle() && budget.used() == 0);
        assertThat(calls).extracting(Call::outcome).containsOnly("200 replay", "409 duplicate");
    }

    @Test
    void theLeaseTimerGoesOn() {
        AtomicInteger left = fail("renew", 2);
        Call call = job.at(app, "/rerun");
        CompletableFuture<Reply> first = job.begin(call, "");
        await().during(Duration.ofMillis(2500)).until(call::outcome, "409 in_progress"::equals);

        job.open();
        assertThat(first.join().text()).startsWith("1 ");
        assertThat(left).hasValueLessThan(0);
    }

    @Test
    void aRepeatedTaskOutlivesItsErrors() {
        AtomicInteger runs = new AtomicInteger();
        Threads.Repeated timer = Threads.repeat("test", Duration.ofMillis(1), () -> {
            runs.incrementAndGet();
            throw new OutOfMemoryError("asked to run out");
        });
        await().until(() -> runs.get() > 2);
        timer.close();
    }

    @Test
    void aRunThatNothingCanEndAnyMoreLosesItsLease() {
        assertThat(app.bean(Application.class).neverCompleted(job.id)).isNotDone();
        await().until(() -> {
            System.gc();
            return app.bean(Engine.class).isIdle();
        });
    }
}
