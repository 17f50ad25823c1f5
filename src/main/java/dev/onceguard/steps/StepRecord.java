package dev.onceguard.steps;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.Attempt;
import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.StepMoves;
import dev.onceguard.record.StepRules;
import dev.onceguard.run.Causes;
import dev.onceguard.run.Cutoff;
import dev.onceguard.run.Evidence;
import dev.onceguard.run.Keeper;
import dev.onceguard.run.RunRecord;
import dev.onceguard.run.Verdict;
import dev.onceguard.run.WorkEnd;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Slot;
import dev.onceguard.store.TransactionalStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** What one run of a step writes, which is its entry in its operation's record. Only the step's own thread uses it. */
@CommonsLog
final class StepRecord implements RunRecord {
    private final Progress progress;
    private final Keeper keeper;
    private final StepRules step;
    private final List<Class<? extends Throwable>> declineFor;

    /** The entry that this try found. */
    private final @Nullable StepEntry before;

    /** Null unless the store has confirmed that this try may call. */
    private @Nullable StepEntry begun;

    private @Nullable Runnable ifCommitted;
    private @Nullable Attempt attempt;

    /** What the guard sees of its call. */
    final Evidence evidence = Evidence.apart();

    StepRecord(Progress progress, Progress.Reached reached) {
        this.progress = progress;
        this.keeper = progress.keeper;
        this.step = reached.rules();
        this.declineFor = reached.step().declineFor();
        this.before = keeper.view().entry(step.name());
    }

    @Override
    public Attempt attempt() {
        if (attempt == null) {
            attempt = new Attempt(
                    before == null || !before.mayHaveEffect() ? 1 : before.calls() + 1,
                    keeper.view().derivedKey(step.name()));
        }
        return attempt;
    }

    /** Returns once the effect may start, and otherwise throws the refusal. A step that is done is only asked for its result. */
    @SuppressWarnings("FutureReturnValueIgnored") // Whatever the try writes next carries the change.
    void begin() {
        if (before != null && before.state() == StepEntry.State.DONE) {
            return;
        }
        boolean forward = keeper.view().phase() == OperationRecord.Phase.FORWARD;
        if (forward) {
            progress.requirePath();
        }
        long now = keeper.now();
        int call = attempt().number();
        List<String> passed = forward ? progress.failures.passed() : List.of();
        List<StepEntry> values = progress.remembered();
        try {
            begun = StepMoves.callable(
                    keeper.confirm(record -> StepMoves.begun(
                            StepMoves.remembered(StepMoves.passed(record, passed), values), step, call, now)),
                    step.name());
        } catch (IdempotencyException e) {
            if (keeper.isTouched()) {
                keeper.note(record -> StepMoves.withoutEffect(record, step.name(), before, now), null);
            }
            throw e;
        }
        if (begun == null) {
            // An earlier try has supplied its result just now.
            throw new IdempotencyException(RefusalCode.IN_PROGRESS);
        }
    }

    @Override
    public boolean completeInTransaction(TransactionalStore store, Answer answer) {
        StepEntry done = done(answer);
        ifCommitted = keeper.writeInTransaction(store, record -> StepMoves.done(record, done));
        return ifCommitted != null;
    }

    private StepEntry done(Answer result) {
        return (begun != null ? begun : requireNonNull(before).withCaller(Slot.Row.NOBODY)).done(result, keeper.now());
    }

    @Override
    public CompletableFuture<?> end(Ending ending) {
        if (ending.committed()) {
            requireNonNull(ifCommitted).run();
            return completedFuture(true);
        }
        if (ending.verdict() == Verdict.DONE) {
            StepEntry done = done(ending.answer().stored());
            return keeper.note(record -> StepMoves.done(record, done), begun == null ? null : done);
        }
        if (begun == null) {
            return completedFuture(true);
        }
        long now = keeper.now();
        Throwable thrown = ending.thrown();
        if (ending.verdict() == Verdict.RELEASED
                && (ending.work() == WorkEnd.THREW || !outlastsRollback(begun, thrown))) {
            boolean isFinal = thrown != null && Causes.include(thrown, declineFor);
            return keeper.note(
                    record -> StepMoves.withoutEffect(
                            isFinal ? StepMoves.marked(record, step.name(), StepEntry.Mark.DECLINED) : record,
                            step.name(),
                            before,
                            now),
                    null);
        }
        if (!begun.is(StepEntry.Mark.SETTLES_ITSELF)) {
            log.warn("A step of " + keeper.view().submission().type() + " ended in doubt, and must be settled");
        }
        return keeper.note(record -> StepMoves.ended(record, step.name(), now), null);
    }

    /** No rollback takes back another transaction, or a call to another system. A key or a lookup says that this step makes such a call. */
    private boolean outlastsRollback(StepEntry entry, @Nullable Throwable thrown) {
        return evidence.commits.wentThrough()
                || (entry.is(StepEntry.Mark.SETTLES_ITSELF)
                        && (evidence.calls.mayHaveArrived() || (thrown != null && Cutoff.of(thrown) == Cutoff.CALL)));
    }
}
