package dev.onceguard.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.onceguard.IdempotencyException;
import dev.onceguard.IdempotencyGuard.Result;
import dev.onceguard.IdempotencyGuard.Work;
import dev.onceguard.Operation;
import dev.onceguard.SpentToken;
import dev.onceguard.Step;
import dev.onceguard.spi.RecordStore;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** The part of the contract that runs a real guard over the store. */
abstract class GuardContract {
    /** Each test has its own, so the store need not be empty. */
    final String prefix = "contract-" + UUID.randomUUID().toString().substring(0, 8) + ":";

    private final AtomicInteger effects = new AtomicInteger();

    /** Returns the store under test. Within one test, each call must reach the same rows. The contract never closes it. */
    protected abstract RecordStore store();

    /** Returns the store as another instance of the application has it, on its own connections. By default it is the same one. */
    protected RecordStore otherStore() {
        return store();
    }

    @Test
    void ofRacingDuplicatesOneRunsAndTheRestAreReplayed() {
        try (Instance one = new Instance(store(), prefix);
                Instance other = new Instance(otherStore(), prefix)) {
            for (int key = 1; key <= 10; key++) {
                Operation order = order(key);
                assertThat(Race.run(runner -> outcome(runner % 2 == 0 ? one : other, order)))
                        .containsOnlyOnce("ran")
                        .isSubsetOf("ran", "replayed", "in_progress");
                assertThat(other.guard().run(order, String.class, attempt -> effect()))
                        .isEqualTo(new Result<>("effect " + key, true));
            }
            assertThat(outcome(one, order(1).withFingerprint("another request")))
                    .isEqualTo("key_reused");
            assertThat(effects).hasValue(10);
        }
    }

    @Test
    void aFailureFreesTheKeyAndADoubtHoldsIt() {
        try (Instance instance = new Instance(store(), prefix)) {
            Operation doubtful = order(2).withNoRetryFor(List.of(IllegalStateException.class));
            for (Operation order : List.of(order(1), doubtful)) {
                assertThatIllegalStateException()
                        .isThrownBy(() -> instance.guard().run(order, String.class, attempt -> fail()));
            }

            assertThat(outcome(instance, order(1))).isEqualTo("ran");
            assertThat(outcome(instance, doubtful)).isEqualTo("outcome_unknown");
        }
    }

    @Test
    void aTokenIsSpentOnceUntilItIsPutBack() {
        try (Instance one = new Instance(store(), prefix);
                Instance other = new Instance(otherStore(), prefix)) {
            String token = one.tokens().generatorToken(Instance.TYPE).token();
            Operation order = Operation.ofToken(Instance.TYPE, token);

            SpentToken spent = other.tokens().checkAndDeleteToken(token);
            assertThat(outcome(one, order)).isEqualTo("duplicate");
            other.tokens().resetToken(spent);

            assertThat(Race.run(runner -> outcome(runner % 2 == 0 ? one : other, order)))
                    .containsOnlyOnce("ran");
            assertThat(outcome(one, Operation.ofToken(Instance.TYPE, Instance.TYPE + ":" + "0".repeat(32))))
                    .isEqualTo("token_invalid");
            assertThat(effects).hasValue(1);
        }
    }

    @Test
    void aRetryGoesOnAfterTheStepsThatAreDone() {
        try (Instance instance = new Instance(store(), prefix)) {
            Work<String, RuntimeException> charge =
                    attempt -> instance.steps().run(Step.of("charge", String.class), step -> effect());

            assertThatIllegalStateException().isThrownBy(() -> instance.guard()
                    .run(order(1), String.class, attempt -> charge.run(attempt) + fail()));

            assertThat(instance.guard().run(order(1), String.class, charge)).isEqualTo(new Result<>("effect 1", false));
            assertThat(effects).hasValue(1);
        }
    }

    @Test
    void workThatIsLeftHalfwayIsFinishedByAnotherInstance() {
        try (Instance one = new Instance(store(), prefix);
                Instance other = new Instance(otherStore(), prefix)) {
            assertThatExceptionOfType(IdempotencyException.class).isThrownBy(one.checkout()::pay);

            other.becomeReady();

            assertThat(other.checkout().saved())
                    .succeedsWithin(Duration.ofSeconds(20))
                    .isEqualTo("charged on try 1");
        }
    }

    private static Operation order(int key) {
        return Operation.of(Instance.TYPE, key).withFingerprint("a request");
    }

    private String outcome(Instance instance, Operation order) {
        try {
            return instance.guard()
                            .run(order, String.class, attempt -> effect())
                            .replayed()
                    ? "replayed"
                    : "ran";
        } catch (IdempotencyException refusal) {
            return refusal.code().code();
        }
    }

    private String effect() {
        return "effect " + effects.incrementAndGet();
    }

    private static String fail() {
        throw new IllegalStateException("The work failed");
    }
}
