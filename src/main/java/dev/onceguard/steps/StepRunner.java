package dev.onceguard.steps;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.IdempotencyException;
import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import dev.onceguard.StepFailedException;
import dev.onceguard.record.Claim;
import dev.onceguard.record.EarlierSteps;
import dev.onceguard.record.History;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.OperationRecord.Phase;
import dev.onceguard.record.StepRules;
import dev.onceguard.run.Evidence;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.Keeper;
import dev.onceguard.run.Policy;
import dev.onceguard.run.RunRecord;
import dev.onceguard.run.Runner;
import dev.onceguard.run.Trace;
import dev.onceguard.run.Transactions;
import java.lang.reflect.Type;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Takes one step through its record: it is replayed, looked up, called or refused. */
@RequiredArgsConstructor
public final class StepRunner {
    private final Runner runner;
    private final Transactions transactions;
    private final EarlierCalls earlier;
    private final EarlierSteps oldSteps;
    private final StoredValues values;
    private final GuardEvents events;

    @Nullable
    Object run(Progress progress, Progress.Reached reached) throws Throwable {
        Policy policy = policy(progress, reached.step(), false);
        Claim claim = progress.claim.forStep(reached.step().name());
        Trace trace = events.trace(policy, claim.submission());
        StepRecord record;
        Progress.Result found;
        try {
            adoptOldRecord(progress.keeper, claim, reached.rules());
            record = new StepRecord(progress, reached);
            StepRules.Course course = reached.rules().course(progress.keeper.view(), progress.keeper.now());
            found = course == StepRules.Course.REPLAY ? earlier.recall(progress, reached) : null;
            if (found != null) {
                events.count(policy, "replayed");
                trace.end("replayed");
                return found.value();
            }
            found = switch (course) {
                case HOLD ->
                    throw progress.waitForPerson(requireNonNull(
                            progress.keeper.view().entry(reached.step().name())));
                case STOP -> throw progress.stop(progress.waitForPerson());
                case FAIL -> throw new StepFailedException(reached.step().name());
                case REPLAY, LOOK_UP -> earlier.findBeforeCall(progress, reached, record.attempt(), trace);
                case CALL -> null;
            };
            if (found == null) {
                record.begin();
            }
        } catch (Throwable e) {
            events.notRun(claim.submission(), trace, e);
            // A refusal that says "try again" is no failure of the step's, and no reason to take another path.
            if (e instanceof IdempotencyException refusal && refusal.retryable()) {
                throw progress.stop(refusal);
            }
            progress.failures.threw(reached.step(), e);
            throw e;
        }
        return call(progress, reached, record, found, trace);
    }

    /** Calls a keyed step that is to be undone, for its result. */
    @Nullable
    Object callAgain(Progress progress, Progress.Reached reached) throws Throwable {
        StepRecord record = new StepRecord(progress, reached);
        record.begin();
        return call(progress, reached, record, null, trace(progress, reached));
    }

    /** A result that a lookup has found is stored as a call's would be. */
    private @Nullable Object call(
            Progress progress,
            Progress.Reached reached,
            StepRecord record,
            Progress.@Nullable Result found,
            Trace trace)
            throws Throwable {
        Step<?> step = reached.step();
        try {
            return perform(
                    progress,
                    step,
                    found == null ? reached.transactions() : null,
                    record,
                    record.evidence,
                    reached.type(),
                    trace,
                    () -> {
                        if (found != null) {
                            return found.value();
                        }
                        Evidence.current()
                                .calls
                                .lend(
                                        record.attempt().derivedKey(),
                                        step.name(),
                                        step.onCrash() == OnCrash.RERUN || step.transactional());
                        return reached.work().call();
                    });
        } catch (Throwable e) {
            if (e instanceof IdempotencyException refusal && refusal.retryable() && progress.isOwnRefusal(e)) {
                throw progress.stop(refusal);
            }
            progress.failures.threw(step, e);
            progress.failed(History.Kind.FAILED, step.name(), e);
            throw e;
        }
    }

    /** Runs a step's undo, in a transaction if the step has one. */
    void undo(Progress progress, Progress.Reached reached, UndoRecord record, Callable<?> undo) throws Throwable {
        perform(
                progress,
                reached.step(),
                reached.transactions(),
                record,
                Evidence.apart(),
                Void.class,
                trace(progress, reached),
                undo);
    }

    private Trace trace(Progress progress, Progress.Reached reached) {
        return events.trace(
                policy(progress, reached.step(), false),
                progress.claim.forStep(reached.step().name()).submission());
    }

    private @Nullable Object perform(
            Progress progress,
            Step<?> step,
            @Nullable Transactions own,
            RunRecord record,
            Evidence evidence,
            Type type,
            Trace trace,
            Callable<?> code)
            throws Throwable {
        try (StepCall call = new StepCall(values, type, () -> progress.call(code))) {
            return runner.perform(
                    policy(progress, step, own != null),
                    progress.claim.forStep(step.name()),
                    record,
                    call,
                    trace,
                    evidence,
                    requireNonNullElse(own, transactions));
        }
    }

    /** Only a first round that is going forward can have begun on an earlier release. */
    private void adoptOldRecord(Keeper keeper, Claim claim, StepRules step) {
        OperationRecord record = keeper.view();
        if (record.round() == 1 && record.phase() == Phase.FORWARD && record.entry(step.name()) == null) {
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

    private static Policy policy(Progress progress, Step<?> step, boolean transactional) {
        return Policy.of(progress.policy.type())
                .keySource(Policy.KeySource.COMPUTED)
                .retention(progress.policy.retention())
                .transactional(transactional)
                .retryFor(
                        step.declineFor().isEmpty()
                                ? step.retryFor()
                                : Stream.concat(step.retryFor().stream(), step.declineFor().stream())
                                        .toList())
                .isStep(true)
                .build();
    }
}
