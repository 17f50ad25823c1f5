package dev.onceguard.record;

import dev.onceguard.record.OperationRecord.Phase;
import dev.onceguard.store.Answer;

/** How a record is undone. Each is a pure function that is safe to apply twice. */
public final class Undoing {
    private Undoing() {}

    /** A step with no undo is a point of no return. */
    static boolean isPossible(OperationRecord record) {
        return record.phase() == Phase.UNDOING
                || record.effects().stream().allMatch(entry -> entry.is(StepEntry.Mark.HAS_UNDO));
    }

    /** From now on no step runs. It changes nothing past a point of no return. */
    public static OperationRecord decided(OperationRecord record) {
        return record.phase() == Phase.FORWARD && isPossible(record)
                ? Schedule.hurried(record).withPhase(Phase.UNDOING)
                : record;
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

    /** All is undone, and whatever follows is a new round. */
    static OperationRecord ended(OperationRecord record, long now) {
        OperationRecord next = record.withRound(record.round() + 1);
        return record.is(OperationRecord.Mark.CANCELLING) ? barred(next, now) : Ownership.freed(next, now);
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
