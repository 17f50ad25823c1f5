package dev.onceguard.steps;

import static java.util.Objects.requireNonNull;

import dev.onceguard.Attempt;
import dev.onceguard.OperationEnded.Reason;
import dev.onceguard.Step;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.record.History;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.OperationRecord.Phase;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.StepMoves;
import dev.onceguard.record.Undoing;
import dev.onceguard.run.Causes;
import dev.onceguard.run.CurrentWork;
import dev.onceguard.run.Evidence;
import dev.onceguard.run.Keeper;
import dev.onceguard.run.Misuse;
import dev.onceguard.store.Answer;
import java.util.List;
import java.util.function.UnaryOperator;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.util.CollectionUtils;

/** Undoes the steps of a try, newest first. */
@CommonsLog
@RequiredArgsConstructor
public final class Undoer {
    private final StepRunner runner;
    private final EarlierCalls earlier;
    private final StoredValues values;

    /**
     * Stores the decision, and undoes all that it can. The record then says how far it has come, so what stopped it is only
     * logged. Past a point of no return it undoes nothing.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // The try's end carries the change.
    void undo(Progress progress, Reason reason) {
        Keeper keeper = progress.keeper;
        try {
            keeper.confirm(record -> Undoing.decided(record, reason));
            for (StepEntry effect : effects(keeper)) {
                if (!effect.is(StepEntry.Mark.HAS_UNDO) && keeper.view().phase() == Phase.UNDOING) {
                    judge(progress, effect);
                }
            }
            List<StepEntry> effects = effects(keeper);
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
            StepEntry next = CollectionUtils.lastElement(effects(keeper));
            if (next != null) {
                progress.failed(History.Kind.UNDO_FAILED, next.name(), e);
            }
            if (!progress.isOwnRefusal(e)) {
                log.warn(
                        "An undo of " + progress.policy.type()
                                + " failed, so a step's effect may still stand. Its record is "
                                + progress.claim.id().opaque(),
                        e);
            }
        }
    }

    private static List<StepEntry> effects(Keeper keeper) {
        OperationRecord record = keeper.view();
        return record.phase() == Phase.UNDOING ? record.effects() : List.of();
    }

    /** A step with no undo is a point of no return unless its lookup shows that it has had no effect. */
    private void judge(Progress progress, StepEntry entry) {
        UnaryOperator<OperationRecord> finding = UnaryOperator.identity();
        if (entry.state() == StepEntry.State.BEGUN) {
            Progress.Reached reached = reached(progress, entry);
            Progress.Result found = earlier.lookUp(progress, reached);
            StepEntry done = found == null ? null : entry.done(keep(found, reached), progress.keeper.now());
            finding = record -> done == null ? Undoing.notFound(record, entry.name()) : StepMoves.done(record, done);
        }
        progress.keeper.confirm(finding.andThen(Undoing::judged)::apply);
    }

    private Answer keep(Progress.Result result, Progress.Reached reached) {
        try (BufferBudget.Account account = values.openAccount()) {
            return values.keep(result.value(), reached.type(), account);
        }
    }

    private static Progress.Reached reached(Progress progress, StepEntry entry) {
        Progress.Reached reached = progress.step(entry.name());
        if (reached == null) {
            throw progress.waitForPerson();
        }
        return reached;
    }

    // The result is the step's own, and the next write carries the change.
    @SuppressWarnings({"unchecked", "NullAway", "FutureReturnValueIgnored"})
    private void undo(Progress progress, StepEntry entry) throws Throwable {
        String name = entry.name();
        Progress.Reached reached = reached(progress, entry);
        Step.Undo<@Nullable Object> undo =
                (Step.Undo<@Nullable Object>) reached.step().undo();
        if (undo == null || entry.isUndoInDoubt()) {
            throw progress.waitForPerson();
        }
        Progress.Result result = result(progress, reached, entry);
        if (result == null) {
            progress.keeper.note(record -> Undoing.notFound(record, name), null);
            return;
        }
        UndoRecord record = new UndoRecord(progress.keeper, name);
        if (reached.transactions() != null && !reached.rules().commitsItsEntry()) {
            record.begin();
        }
        runner.undo(progress, reached, record, () -> {
            Attempt attempt = CurrentWork.attempt();
            Evidence.current().calls.lend(attempt.derivedKey(), name, true);
            undo.undo(result.value(), attempt);
            return null;
        });
    }

    /** Returns null if the step has had no effect. */
    private Progress.@Nullable Result result(Progress progress, Progress.Reached reached, StepEntry entry)
            throws Throwable {
        Progress.Result known = progress.result(entry.name());
        if (known == null && entry.state() == StepEntry.State.DONE) {
            known = earlier.recall(progress, reached);
        }
        if (known != null) {
            return known;
        }
        if (reached.rules().looksUp() || entry.is(StepEntry.Mark.DECLINED) || !earlier.isKeyed(progress, reached)) {
            return earlier.lookUp(progress, reached);
        }
        try {
            return new Progress.Result(runner.callAgain(progress, reached));
        } catch (Exception e) {
            // Such a call will never give a result, and says nothing of the first.
            if (Causes.include(e, reached.step().declineFor())
                    || Causes.include(e, progress.policy.pendingFor())
                    || Misuse.isAmongCausesOf(e)) {
                throw progress.waitForPerson(entry);
            }
            throw e;
        }
    }
}
