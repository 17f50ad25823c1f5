package dev.onceguard.steps;

import static java.util.Objects.requireNonNull;

import dev.onceguard.Attempt;
import dev.onceguard.IdempotencyException;
import dev.onceguard.Step;
import dev.onceguard.record.Claim;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.Undoing;
import dev.onceguard.run.CurrentWork;
import dev.onceguard.run.Evidence;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.Keeper;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Runner;
import java.util.List;
import java.util.function.UnaryOperator;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** Undoes the steps of a try, newest first. */
@CommonsLog
@RequiredArgsConstructor
public final class Undoer {
    private final Runner runner;
    private final EarlierCalls earlier;
    private final StoredValues values;
    private final GuardEvents events;

    /**
     * Stores the decision, and undoes all that it can. The record then says how far it has come, so what stopped it is only
     * logged. Past a point of no return it does nothing.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // The try's end carries the change.
    void undo(Progress progress) {
        Keeper keeper = progress.keeper;
        try {
            OperationRecord decided = keeper.confirm(Undoing::decided);
            List<StepEntry> effects = decided.phase() == OperationRecord.Phase.UNDOING ? decided.effects() : List.of();
            for (int i = effects.size() - 1; i >= 0; i--) {
                // The write that confirms an undo may learn of a result that an earlier try has supplied.
                String name = effects.get(i).name();
                StepEntry entry = requireNonNull(keeper.view().entry(name));
                while (entry.mayHaveEffect()) {
                    undo(progress, entry);
                    entry = requireNonNull(
                            keeper.confirm(UnaryOperator.identity()).entry(name));
                }
            }
        } catch (Throwable e) {
            keeper.note(record -> record.withFailure(e.getClass().getName()), null);
            if (!(e instanceof IdempotencyException)) {
                log.warn(
                        "An undo of " + progress.policy.type() + " failed, and will be tried again. Its record is "
                                + progress.claim.id().opaque(),
                        e);
            }
        }
    }

    @SuppressWarnings({"unchecked", "NullAway", "FutureReturnValueIgnored"
    }) // The result is the step's own, and the next write carries the change.
    private void undo(Progress progress, StepEntry entry) throws Throwable {
        String name = entry.name();
        Progress.Reached reached = progress.reached(name);
        Step.Undo<@Nullable Object> undo = reached == null
                ? null
                : (Step.Undo<@Nullable Object>) reached.step().undo();
        if (reached == null || undo == null) {
            throw progress.waitForPerson();
        }
        Progress.Result result = result(progress, reached, entry);
        if (result == null) {
            progress.keeper.note(record -> Undoing.notFound(record, name), null);
            return;
        }
        Policy policy =
                StepRunner.policy(progress, reached.step(), reached.step().transactional());
        Claim claim = progress.claim.forStep(name);
        try (StepCall call = new StepCall(values, Void.class, () -> {
            Attempt attempt = CurrentWork.attempt();
            Evidence.current().calls.lend(attempt.derivedKey(), name, true);
            undo.undo(result.value(), attempt);
            return null;
        })) {
            runner.perform(
                    policy,
                    claim,
                    new UndoRecord(progress.keeper, name),
                    call,
                    events.trace(policy, claim.submission()));
        }
    }

    /** Returns null if the step has had no effect. */
    private Progress.@Nullable Result result(Progress progress, Progress.Reached reached, StepEntry entry) {
        Progress.Result known = progress.result(entry.name());
        if (known == null && entry.state() == StepEntry.State.DONE) {
            known = earlier.recall(progress, reached);
        }
        if (known != null) {
            return known;
        }
        if (!reached.rules().looksUp()) {
            throw progress.waitForPerson();
        }
        return earlier.lookUp(
                progress,
                reached,
                new Attempt(entry.calls(), progress.keeper.view().derivedKey(entry.name())));
    }
}
