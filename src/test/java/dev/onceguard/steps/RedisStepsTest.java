package dev.onceguard.steps;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.OnCrash;
import dev.onceguard.RefusalCode;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.autoconfigure.OnceguardProperties;
import dev.onceguard.engine.Engine;
import dev.onceguard.store.Store;
import dev.onceguard.testing.App;
import dev.onceguard.testing.FaultProxy;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.Together;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("full")
class RedisStepsTest extends JournalContract {
    @AutoClose
    private final RedisProcess redis = new RedisProcess();

    @AutoClose
    private final FaultProxy proxy = new FaultProxy(redis.port);

    @Override
    String[] store() {
        return new String[] {"spring.data.redis.url=redis://127.0.0.1:" + proxy.port(), "onceguard.store-timeout=4s"};
    }

    @Test
    void aStepCostsOneWrite() {
        await().until(app.bean(Engine.class)::isIdle);
        Callable<Long> measured = () -> {
            long before = redis.calls("evalsha");
            IntStream.range(0, 20).forEach(i -> steps.runWithoutResult(Step.of("send:" + i), attempt -> {}));
            return redis.calls("evalsha") - before;
        };
        // A result that has waited for a while is written by itself.
        // The first steps of an instance also look for records of version 0.2.0.
        await().untilAsserted(() -> {
            newJob();
            assertThat((Long) attempt(5, measured)).isBetween(20L, 35L);
        });
        assertThat(attempt(5, measured)).isEqualTo(0L);
    }

    @Test
    void aBeginWhoseReplyIsLostMakesNoCallAndLeavesAnEarlierOneInDoubt() {
        Step<Integer> step = Step.of("charge", int.class).withOnCrash(OnCrash.RERUN);
        attempt(5, () -> steps.run(step, attempt -> job.run("timeout")));
        assertThat(attempt(5, () -> {
                    proxy.dropReplies = true;
                    try {
                        return steps.run(step, attempt -> job.run(""));
                    } finally {
                        proxy.cut();
                    }
                }))
                .isEqualTo(RefusalCode.IN_PROGRESS);
        await().until(app.bean(Engine.class)::isIdle);

        Callable<?> retry = () -> steps.run(step, attempt -> job.run(""));
        assertThat(List.of(attempt(6, retry), attempt(5, retry), job.runs()))
                .containsExactly(RefusalCode.KEY_REUSED, 2, 2);
    }

    @Test
    void aLateResultIsListedThoughBothTriesGiveTheSameAnswer() {
        Step<String> step = Step.of("charge", String.class).withLookup(attempt -> Optional.empty(), Duration.ZERO);
        try (FaultProxy link = new FaultProxy(redis.port);
                App cutOff = App.start(
                        Application.class,
                        "spring.data.redis.url=redis://127.0.0.1:" + link.port(),
                        "onceguard.lease=1s",
                        "onceguard.store-timeout=500ms",
                        "onceguard.key-prefix="
                                + app.bean(OnceguardProperties.class).keyPrefix())) {
            await().until(() -> cutOff.bean(Engine.class)
                    .store
                    .call(Store::describe)
                    .handle((up, down) -> down == null)
                    .join());
            CompletableFuture<?> first = Together.background(
                    () -> cutOff.bean(IdempotencyGuard.class).run(pay(), String.class, attempt -> {
                        cutOff.bean(Steps.class).run(step, own -> "first" + job.run("wait"));
                        return "paid";
                    }));
            await().until(() -> job.runs() == 1);
            link.delayMillis = 60_000;
            await().until(
                            () -> run(pay(), () -> {
                                steps.run(step, attempt -> "second");
                                return "paid";
                            }),
                            "paid"::equals);
            job.open();
            first.join();

            link.cut();

            await().until(stored()::listed, List.of("inDoubt late")::equals);
        }
    }
}
