package dev.onceguard.record;

import dev.onceguard.OperationEnded.Reason;
import dev.onceguard.record.OperationRecord.Mark;
import dev.onceguard.record.OperationRecord.Phase;
import dev.onceguard.store.Answer;
import org.jspecify.annotations.Nullable;

/** How a record is undone. Each is a pure function that is safe to apply twice. */
public final class Undoing {
    private Undoing() {}

    /** A step with no undo is a point of no return, once it is known or presumed to have had its effect. */
    static boolean isCertain(OperationRecord record) {
        return record.effects().stream().allMatch(entry -> entry.is(StepEntry.Mark.HAS_UNDO));
    }

    /** As {@link #isCertain}, or a lookup may yet show that such a step has had none. */
    static boolean isPossible(OperationRecord record) {
        return record.phase() == Phase.UNDOING || record.effects().stream().noneMatch(Undoing::isPointOfNoReturn);
    }

    private static boolean isPointOfNoReturn(StepEntry effect) {
        return !effect.is(StepEntry.Mark.HAS_UNDO)
                && !(effect.state() == StepEntry.State.BEGUN && effect.is(StepEntry.Mark.HAS_LOOKUP));
    }

    /** From now on no step runs. Past a point of no return, all that it keeps is a decline, which must not be tried again. */
    public static OperationRecord decided(OperationRecord record, Reason reason) {
        if (record.phase() != Phase.FORWARD) {
            return record;
        }
        return isPossible(record)
                ? Schedule.hurried(record)
                        .unmarked(Mark.PENDING)
                        .withPhase(Phase.UNDOING)
                        .withReason(reason)
                : forward(record, reason);
    }

    /** Takes the decision back if a step has turned out to be a point of no return before anything is undone. */
    public static OperationRecord judged(OperationRecord record) {
        return record.phase() == Phase.UNDOING
                        && record.effects().stream().anyMatch(Undoing::isPointOfNoReturn)
                        && record.steps().stream().noneMatch(entry -> entry.state() == StepEntry.State.UNDONE)
                ? forward(record.unmarked(Mark.CANCELLING), record.reason())
                : record;
    }

    private static OperationRecord forward(OperationRecord record, @Nullable Reason reason) {
        return record.withPhase(Phase.FORWARD).withReason(reason == Reason.DECLINED ? reason : null);
    }

    public static OperationRecord undone(OperationRecord record, String step) {
        StepEntry entry = record.entry(step);
        return entry != null && entry.mayHaveEffect() ? record.with(entry.withState(StepEntry.State.UNDONE)) : record;
    }

    /** The step's lookup has found nothing. That counts only if the try that called has not supplied a result meanwhile. */
    public static OperationRecord notFound(OperationRecord record, String step) {
        StepEntry entry = record.entry(step);
        return entry != null && entry.state() == StepEntry.State.BEGUN
                ? record.with(entry.withState(StepEntry.State.FAILED))
                : record;
    }

    /** For an undoing that no client is there to hear the end of. A client that then polls must not start a new round. */
    public static OperationRecord unattended(OperationRecord record) {
        return record.phase() == Phase.UNDOING
                        && record.plan() != null
                        && record.effects().isEmpty()
                ? record.marked(Mark.CANCELLING)
                : record;
    }

    /** All is undone, and whatever follows is a new round. */
    static OperationRecord ended(OperationRecord record, long now) {
        OperationRecord next = record.keepingLast().withRound(record.round() + 1);
        return record.is(Mark.CANCELLING) ? barred(next, now) : Ownership.freed(next, now);
    }

    /** Nothing of it stands, and no request may have its name for the retention. A token never comes back. */
    static OperationRecord barred(OperationRecord record, long now) {
        long until = now + record.retention();
        OperationRecord free = Ownership.freed(record, now);
        return free.toBuilder()
                .phase(Phase.CANCELLED)
                .token(null)
                .answerUntil(until)
                .expiresAt(record.submission().id().isToken() ? until : Math.max(until, free.expiresAt()))
                .build();
    }

    /** Keeps the error that made it be undone, for repeats. */
    public static OperationRecord answering(OperationRecord undone, Answer answer, long now) {
        return undone.withAnswer(Payload.of(answer)).withAnswerUntil(now + undone.retention());
    }
}
