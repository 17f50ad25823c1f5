package dev.onceguard.steps;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.IdempotencyException;
import dev.onceguard.OnDuplicate;
import dev.onceguard.OperationEnded.Reason;
import dev.onceguard.record.History;
import dev.onceguard.record.Notices;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.OperationRecord.Mark;
import dev.onceguard.record.OperationRecord.Phase;
import dev.onceguard.record.Ownership;
import dev.onceguard.record.Schedule;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.StepMoves;
import dev.onceguard.record.Undoing;
import dev.onceguard.run.Causes;
import dev.onceguard.run.Keeper;
import dev.onceguard.run.RunRecord.Ending;
import dev.onceguard.run.Verdict;
import dev.onceguard.run.WorkEnd;
import dev.onceguard.store.Answer;
import java.util.List;

/** What a try leaves of its record. Its write may be sent again, so this holds only what was true when the try ended. */
final class Leaving implements Keeper.Ending {
    private final Progress progress;
    private final Ending ending;
    private final List<StepEntry> remembered;
    private final boolean background;

    /** Whether a client gets the answer of the work, and so hears of an end. */
    private final boolean attended;

    Leaving(Progress progress, Ending ending, boolean background, boolean attended) {
        this.progress = progress;
        this.ending = ending;
        this.remembered = progress.remembered();
        this.background = background;
        this.attended = attended;
    }

    @Override
    public OperationRecord apply(OperationRecord record, Answer answer) {
        long now = progress.keeper.now();
        Throwable thrown = ending.thrown();
        OperationRecord tried = thrown == null
                        || (thrown instanceof IdempotencyException
                                && !record.failure().isEmpty())
                ? record
                : blamed(record, thrown, now);
        OperationRecord left =
                tried.phase() == Phase.FORWARD ? forward(tried, answer, now) : failed(tried, answer, now);
        return attended && left.phase() != Phase.FINISHED
                ? left
                : Notices.ifEnded(tried, left, reason(tried, left), now);
    }

    private OperationRecord blamed(OperationRecord record, Throwable thrown, long now) {
        OperationRecord failed = record.withFailure(thrown.getClass().getName());
        return thrown instanceof IdempotencyException || ending.isPending()
                ? failed
                : History.failed(failed, progress.failures.lastStep(), Causes.root(thrown), now);
    }

    static Reason reason(OperationRecord before, OperationRecord ended) {
        return ended.hasSucceeded() ? Reason.FINISHED : requireNonNullElse(before.reason(), Reason.REFUSED);
    }

    private OperationRecord forward(OperationRecord record, Answer answer, long now) {
        if (ending.verdict() == Verdict.IN_DOUBT) {
            return Ownership.doubted(record.withForwarded(ending.forwarded()), now);
        }
        boolean done = ending.verdict() == Verdict.DONE;
        boolean returned = done && ending.work() == WorkEnd.RETURNED;
        if (progress.isOffPath() && !returned) {
            return Ownership.halted(record.marked(Mark.OFF_PATH), now);
        }
        // Work that goes on after its method has returned has no undoer behind it.
        if (record.reason() == Reason.DECLINED || isUnheededDecline()) {
            return record.effects().isEmpty()
                    ? failed(Undoing.decided(record, Reason.DECLINED), answer, now)
                    : Ownership.halted(record.withReason(Reason.DECLINED), now);
        }
        boolean lastFailed = progress.failures.endedInFailure(record);
        if (returned && record.plan() != null) {
            boolean answered = ending.answer().isSuccess() && (!background || answer.isPresent());
            return answered || progress.policy.onDuplicate() == OnDuplicate.REJECT
                    ? Ownership.completed(
                            record, answered ? answer : Answer.NONE, lastFailed, progress::wentThrough, now)
                    : Ownership.finished(
                            Ownership.completed(
                                    StepMoves.remembered(record, remembered),
                                    Answer.NONE,
                                    lastFailed,
                                    progress::wentThrough,
                                    now),
                            now);
        }
        // A kept error would stop the operation that is to finish by itself.
        return done && (record.plan() == null || record.effects().isEmpty())
                ? Ownership.completed(
                        record, answer, lastFailed || ending.answer().status() >= 400, progress::wentThrough, now)
                : failed(record, answer, now);
    }

    private boolean isUnheededDecline() {
        return ending.work() == WorkEnd.THREW
                && progress.failures.isDecline(ending.thrown())
                && progress.hasReachedEveryEffect();
    }

    private OperationRecord failed(OperationRecord record, Answer answer, long now) {
        OperationRecord tried = ending.leftEffect() && !record.is(Mark.IN_STEPS) && !progress.policy.debounce()
                ? record.marked(Mark.RESIDUE)
                : record;
        // A client that is told of the failure does not expect the work to go on.
        boolean goesOn = !record.effects().isEmpty() || ending.isPending() || Try.saysWhatToDo(ending.thrown());
        OperationRecord left =
                Schedule.failed(background ? Undoing.unattended(tried) : goesOn ? tried : tried.withPlan(null), now);
        if (left.isUnderWay()) {
            return progress.isStuck(left) ? left.withHold(OperationRecord.Hold.STUCK) : left;
        }
        return ending.verdict() == Verdict.DONE && left.phase() == Phase.FREE && left.round() > 1
                ? Undoing.answering(left, answer, now)
                : left;
    }
}
