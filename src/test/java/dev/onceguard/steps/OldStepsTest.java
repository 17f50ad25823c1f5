package dev.onceguard.steps;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.IdempotencyException;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import dev.onceguard.RefusalCode;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.record.Claim;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.Ownership;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Database;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BiFunction;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Version 0.2.0 kept each step in a record of its own. The samples hold its bytes; here such a record changes under a try. */
@Tag("full")
class OldStepsTest {
    private static final Step<String> CHARGE = Step.of("charge", String.class);

    @AutoClose
    private final Database database = new Database("h2");

    /** One for each test, since an instance that has found no such record looks no more. */
    @AutoClose
    private final App app = App.start(
            StepsContract.Application.class,
            database.with(
                    "onceguard.business-types=pay",
                    "management.endpoints.web.exposure.include=onceguard",
                    "management.endpoint.onceguard.access=unrestricted"));

    private final StoredOperation stored = new StoredOperation(app, "pay", "key");

    private Claim oldStep(BiFunction<OperationRecord, Long, OperationRecord> state) {
        return StoredOperation.plant(
                app, Submission.ofKey("pay", "key", "", Digest.NONE).step("charge"), 0, state);
    }

    private Object pay(Step<String> step) {
        try {
            return app.bean(IdempotencyGuard.class)
                    .run(Operation.of("pay", "key"), String.class, own -> app.bean(Steps.class)
                            .run(step, attempt -> attempt.number() + " " + attempt.derivedKey()))
                    .value();
        } catch (IdempotencyException e) {
            return e.code();
        }
    }

    @Test
    void oneThatIsRunningIsWaitedForAndThenReplayed() {
        oldStep((running, now) -> running);
        assertThat(pay(CHARGE)).isEqualTo(RefusalCode.IN_PROGRESS);

        oldStep((running, now) ->
                Ownership.completed(running, new Answer("J\"old\"".getBytes(UTF_8)), false, entry -> true, now));

        assertThat(pay(CHARGE)).isEqualTo("old");
    }

    @Test
    void aDoubtIsHeldOrLookedUpWithItsLag() {
        Claim old = oldStep(Ownership::doubted);
        Step<String> searchable = CHARGE.withLookup(attempt -> Optional.empty(), Duration.ofMinutes(1));

        assertThat(pay(CHARGE)).isEqualTo(RefusalCode.OUTCOME_UNKNOWN);
        assertThat(stored.steps()).as("it outlasts the old record").containsExactly("charge in_doubt");
        assertThat(pay(searchable)).isEqualTo(RefusalCode.IN_PROGRESS);
        stored.age(Duration.ofMinutes(1));

        assertThat(pay(searchable)).isEqualTo("2 " + old.submission().derivedKey(1));
    }

    @Test
    void aDoubtStaysSettled() {
        Claim old = oldStep(Ownership::doubted);
        pay(CHARGE);

        assertThat(stored.post(stored.listedIn("inDoubt").get(0), "rerun")).isEqualTo("200");

        assertThat(pay(CHARGE)).asString().endsWith(old.submission().derivedKey(1));
    }
}
