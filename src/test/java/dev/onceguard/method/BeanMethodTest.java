package dev.onceguard.method;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.onceguard.Attempt;
import dev.onceguard.CallerResolver;
import dev.onceguard.IdempotencyException;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Idempotent;
import dev.onceguard.OnCrash;
import dev.onceguard.Operation;
import dev.onceguard.RefusalCode;
import dev.onceguard.engine.Engine;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.SharedRedis;
import dev.onceguard.testing.Together;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

@ParameterizedClass
@ValueSource(strings = {"redis", "jdbc", "memory"})
class BeanMethodTest {
    record Event(String id, int amount, long sentAt) {}

    record Parcel(String id, Instant at, BigDecimal weight) {}

    record Renamed(String id, Instant at, BigDecimal mass) {}

    @EnableAutoConfiguration
    @EnableAsync(proxyTargetClass = true)
    @RequiredArgsConstructor
    static class Shipping {
        private final IdempotencyGuard guard;

        @Bean
        static CallerResolver callers() {
            return CALLER::get;
        }

        @Idempotent(value = "ship", key = "#event.id", fingerprint = "#event.amount", shared = true)
        public List<Parcel> ship(Event event) {
            return List.of(new Parcel(
                    guard.currentAttempt().derivedKey(),
                    Instant.now(),
                    new BigDecimal(Job.named(event.id()).run("") + ".10")));
        }

        @Idempotent(value = "ship", key = "#id", shared = true)
        public List<Renamed> shipAfterAChange(String id) {
            return List.of();
        }

        @Idempotent(value = "pair", key = "{#a, #b}", required = false)
        public String pair(String a, String b) {
            return guard.currentAttempt().derivedKey() + UUID.randomUUID();
        }

        @Idempotent(value = "notify", key = "#job.id")
        public void notify(Job job, String script) {
            job.run(script);
        }

        @Idempotent(value = "safe", key = "#job.id", onCrash = OnCrash.RERUN)
        public void safe(Job job) {
            job.run("");
        }

        @Idempotent(value = "save", debounce = "1m", message = "Saved already")
        public void save(String id, String script) {
            Job.named(id).run(script);
        }

        @Async
        @Idempotent(value = "later", key = "#job.id", shared = true)
        public CompletableFuture<Integer> later(Job job) {
            return CompletableFuture.completedFuture(job.run("wait"));
        }

        @Idempotent(value = "later", key = "#job.id", shared = true)
        public CompletableFuture<Integer> elsewhere(Job job) {
            return Together.background(() -> job.run("wait"));
        }
    }

    private static final ThreadLocal<String> CALLER = new ThreadLocal<>();
    private static App app;
    private static Shipping shipping;

    @Parameter
    String store;

    private final Job job = Job.create();

    @BeforeParameterizedClassInvocation
    static void start(String store) {
        app = App.start(
                Shipping.class,
                SharedRedis.property(),
                "onceguard.store=" + store,
                "spring.main.web-application-type=none");
        shipping = app.bean(Shipping.class);
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        app.close();
    }

    private static RefusalCode refusal(Runnable call) {
        return ((IdempotencyException) NestedExceptionUtils.getMostSpecificCause(catchThrowable(call::run))).code();
    }

    @Test
    void aResentEventReplaysRealObjectsAndOnlyItsFingerprintMustMatch() {
        List<Parcel> first = shipping.ship(new Event(job.id, 5, 1));
        assertThat(shipping.ship(new Event(job.id, 5, 2))).isEqualTo(first);
        assertThat(refusal(() -> shipping.ship(new Event(job.id, 6, 1)))).isEqualTo(RefusalCode.KEY_REUSED);
        assertThat(refusal(() -> shipping.shipAfterAChange(job.id))).isEqualTo(RefusalCode.DUPLICATE);
        assertThat(job.runs()).isOne();
    }

    @Test
    void aMissingKeyIsNeverAReplay() {
        assertThat(Stream.of(null, new Event(null, 1, 1), new Event(" ", 1, 1)))
                .extracting(event -> refusal(() -> shipping.ship(event)))
                .containsOnly(RefusalCode.KEY_MISSING);
        assertThat(shipping.pair(job.id, null)).isNotEqualTo(shipping.pair(job.id, null));
    }

    @Test
    void thePartsOfAKeyCannotRunTogether() {
        assertThat(shipping.pair(job.id + ",a", "b"))
                .isEqualTo(shipping.pair(job.id + ",a", "b"))
                .isNotEqualTo(shipping.pair(job.id, "a,b"));
    }

    @Test
    void debouncingRefusesTheSameArgumentsAndNeverHolds() {
        shipping.save(job.id, "");
        assertThatThrownBy(() -> shipping.save(job.id, "")).hasMessage("Saved already");
        for (int i = 0; i < 2; i++) {
            assertThatThrownBy(() -> shipping.save(job.id, "error")).isInstanceOf(Error.class);
        }
        assertThat(job.runs()).isEqualTo(3);
    }

    @Test
    void oneCallersClickDoesNotDebounceAnothers() {
        try {
            for (String caller : List.of("first", "second")) {
                CALLER.set(caller);
                shipping.save(job.id, "");
                assertThat(refusal(() -> shipping.save(job.id, ""))).isEqualTo(RefusalCode.DUPLICATE);
            }
        } finally {
            CALLER.remove();
        }
        assertThat(job.runs()).isEqualTo(2);
    }

    @Test
    void interruptedWorkIsRecordedAndItsCallerSeesTheFlag() {
        shipping.notify(job, "interrupt");
        assertThat(Thread.interrupted()).isTrue();
        assertThat(app.bean(Engine.class).isIdle()).isTrue();
        shipping.notify(job, "");
        assertThat(job.runs()).isOne();
    }

    @ParameterizedTest(name = "@Async {0}")
    @ValueSource(booleans = {true, false})
    void theGuardHoldsUntilAsyncWorkEnds(boolean annotated) {
        Supplier<CompletableFuture<Integer>> call = () -> annotated ? shipping.later(job) : shipping.elsewhere(job);
        CompletableFuture<Integer> first = call.get();
        await().until(() -> job.runs() == 1);
        assertThat(refusal(() -> call.get().join())).isEqualTo(RefusalCode.IN_PROGRESS);
        job.open();
        assertThat(List.of(first.join(), call.get().join())).containsOnly(1);
    }

    @Test
    void insideATransactionARepeatReplaysAndOthersWaitForTheCommit() {
        app.bean(TransactionTemplate.class).executeWithoutResult(status -> {
            shipping.notify(job, "");
            shipping.notify(job, "");
            assertThat(Together.background(() -> refusal(() -> shipping.notify(job, "")))
                            .join())
                    .isEqualTo(RefusalCode.IN_PROGRESS);
        });
        shipping.notify(job, "");
        assertThat(job.runs()).isOne();
    }

    @ParameterizedTest(name = "to a savepoint {0}")
    @ValueSource(booleans = {true, false})
    void aRollbackNeverLeavesAReplayedSuccess(boolean toSavepoint) {
        Job safe = Job.create();
        Job before = Job.create();
        TransactionTemplate outer = app.bean(TransactionTemplate.class);
        TransactionTemplate inner = new TransactionTemplate(outer.getTransactionManager());
        inner.setPropagationBehavior(
                toSavepoint
                        ? TransactionDefinition.PROPAGATION_NESTED
                        : TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        outer.executeWithoutResult(kept -> {
            shipping.notify(before, "");
            inner.executeWithoutResult(status -> {
                shipping.notify(job, "");
                shipping.safe(safe);
                status.setRollbackOnly();
            });
        });

        assertThat(refusal(() -> shipping.notify(job, ""))).isEqualTo(RefusalCode.OUTCOME_UNKNOWN);
        shipping.safe(safe);
        shipping.notify(before, "");
        assertThat(List.of(safe.runs(), before.runs())).containsExactly(2, 1);
    }

    @Test
    void plainCodeLearnsOfReplaysAndEveryAttemptHasTheSameDerivedKey() {
        IdempotencyGuard guard = app.bean(IdempotencyGuard.class);
        Operation operation = Operation.of("plain", List.of(job.id, 7));
        AtomicReference<Attempt> failed = new AtomicReference<>();
        assertThatThrownBy(() -> guard.run(operation, Void.class, attempt -> {
                    failed.set(attempt);
                    throw new IOException("checked");
                }))
                .isInstanceOf(IOException.class);

        var type = new ParameterizedTypeReference<Optional<Attempt>>() {};
        assertThat(guard.run(operation, type, Optional::of))
                .isEqualTo(new IdempotencyGuard.Result<>(Optional.of(failed.get()), false));
        assertThat(guard.run(operation, type, attempt -> Optional.empty()))
                .isEqualTo(new IdempotencyGuard.Result<>(Optional.of(failed.get()), true));
        assertThat(guard.run(Operation.of("other", List.of(job.id, 7)), String.class, Attempt::derivedKey)
                        .value())
                .matches("[0-9a-f]{32}")
                .isNotEqualTo(failed.get().derivedKey());
        assertThatThrownBy(guard::currentAttempt).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> guard.run(Operation.of("plain", new Object()), int.class, attempt -> 1))
                .hasMessageContaining("not a plain part");
    }
}
