package dev.onceguard.steps;

import dev.onceguard.IdempotencyException;
import dev.onceguard.OnCrash;
import dev.onceguard.RefusalCode;
import dev.onceguard.Step;
import dev.onceguard.StepFailedException;
import dev.onceguard.record.Claim;
import dev.onceguard.record.EarlierSteps;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.StepRules;
import dev.onceguard.run.Evidence;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.Keeper;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Runner;
import dev.onceguard.run.Trace;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Takes one step through its record: it is replayed, looked up, called or refused. */
@RequiredArgsConstructor
public final class StepRunner {
    private final Runner runner;
    private final EarlierCalls earlier;
    private final EarlierSteps oldSteps;
    private final StoredValues values;
    private final GuardEvents events;

    @Nullable
    Object run(Progress progress, Progress.Reached reached, Callable<?> work) throws Throwable {
        AtomicReference<@Nullable Throwable> ownFailure = new AtomicReference<>();
        try {
            return take(progress, reached, () -> {
                try {
                    return work.call();
                } catch (IdempotencyException nested) {
                    ownFailure.set(nested);
                    throw nested;
                }
            });
        } catch (Throwable e) {
            // A refusal that says "try again" is no failure of the step's, and no reason to take another path.
            if (e instanceof IdempotencyException refusal && refusal.retryable() && !e.equals(ownFailure.get())) {
                throw progress.stop(refusal);
            }
            progress.threw(reached.step().name());
            throw e;
        }
    }

    private @Nullable Object take(Progress progress, Progress.Reached reached, Callable<?> work) throws Throwable {
        Step<?> step = reached.step();
        Keeper keeper = progress.keeper;
        Policy policy = policy(progress, step, step.transactional());
        runner.check(policy, null);
        Claim claim = progress.claim.forStep(step.name());
        Trace trace = events.trace(policy, claim.submission());
        StepRules.Course course;
        StepRecord record;
        try {
            adoptOldRecord(keeper, claim, reached.rules());
            course = reached.rules().course(keeper.view(), keeper.now());
            record = new StepRecord(progress, reached.rules());
            switch (course) {
                case HOLD -> throw new IdempotencyException(RefusalCode.OUTCOME_UNKNOWN);
                case STOP -> throw progress.stop(progress.waitForPerson());
                case FAIL -> throw new StepFailedException(step.name());
                case REPLAY -> {
                    Progress.Result result = earlier.recall(progress, reached);
                    if (result != null) {
                        events.count(policy, "replayed");
                        trace.end("replayed");
                        return result.value();
                    }
                }
                case CALL, LOOK_UP -> {
                    if (step.transactional()) {
                        // Now, while the step holds no connection.
                        record.begin();
                    }
                }
            }
        } catch (Throwable e) {
            events.notRun(claim.submission(), trace, e);
            throw e;
        }
        try (StepCall call = new StepCall(values, reached.type(), () -> {
            Progress.Result found =
                    course == StepRules.Course.CALL ? null : earlier.lookUp(progress, reached, record.attempt());
            if (found != null) {
                return found.value();
            }
            record.begin();
            Evidence.current()
                    .calls
                    .lend(
                            record.attempt().derivedKey(),
                            step.name(),
                            step.onCrash() == OnCrash.RERUN || step.transactional());
            return work.call();
        })) {
            return runner.perform(
                    course == StepRules.Course.REPLAY ? policy(progress, step, false) : policy,
                    claim,
                    record,
                    call,
                    trace);
        }
    }

    /** Only a first round that is going forward can have begun on an earlier release. */
    private void adoptOldRecord(Keeper keeper, Claim claim, StepRules step) {
        OperationRecord record = keeper.view();
        if (record.round() == 1
                && record.phase() == OperationRecord.Phase.FORWARD
                && record.entry(step.name()) == null) {
            keeper.ask(() -> {
                oldSteps.adopt(
                        claim,
                        step,
                        keeper.now(),
                        entry -> keeper.confirm(own -> own.entry(step.name()) == null ? own.with(entry) : own));
                return true;
            });
        }
    }

    static Policy policy(Progress progress, Step<?> step, boolean transactional) {
        return Policy.of(progress.policy.type())
                .keySource(Policy.KeySource.COMPUTED)
                .retention(progress.policy.retention())
                .transactional(transactional)
                .retryFor(step.retryFor())
                .isStep(true)
                .build();
    }
}
