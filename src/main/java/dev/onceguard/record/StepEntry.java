package dev.onceguard.record;

import dev.onceguard.store.Answer;
import dev.onceguard.store.Slot;
import java.util.Set;
import java.util.UUID;
import lombok.With;

/**
 * What a record says of one step. Times are on the record's clock.
 *
 * @param calls how many calls have been made since it was last known to have had no effect
 * @param caller the try whose call the entry describes, or nobody if that is not known
 * @param beganAt when the first of those calls began
 * @param endedAt when the last one ended or lapsed, or {@link #UNDER_WAY}
 */
@With
public record StepEntry(
        String name, State state, Set<Mark> marks, int calls, UUID caller, long beganAt, long endedAt, Payload result) {
    public static final long UNDER_WAY = Long.MAX_VALUE;

    /** The order is stored. */
    public enum State {
        /** It may have had its effect. */
        BEGUN,
        DONE,
        /** It has had no effect. */
        FAILED,
        UNDONE,
        /** It is no step, but a value that later steps were made with. */
        REMEMBERED
    }

    /** The order is stored. */
    public enum Mark {
        HAS_RESULT,
        HAS_UNDO,
        /** A later try can settle a doubt about it, by a lookup or by calling again. */
        SETTLES_ITSELF,
        /** The work caught its failure, and began another step. */
        PASSED,
        /** It is done, and a later try could not use its result. */
        RESULT_WANTED,
        /** An operator has settled it. */
        BY_HAND,
        /** It was known to be done before an operator gave its result. */
        KNOWN_DONE,
        HAS_LOOKUP,
        /** Its last call met a final no. */
        DECLINED,
        /** A person has let the work go on without reaching it first. */
        WAIVED,
        /** Its undo is not safe to repeat, and may have had its effect. */
        UNDO_BEGUN,
        /** However often it is called, it has one effect. */
        KEYED
    }

    public boolean is(Mark mark) {
        return marks.contains(mark);
    }

    public StepEntry marked(Mark mark) {
        return withMarks(OperationRecord.plus(marks, mark));
    }

    StepEntry unmarked(Mark mark) {
        return withMarks(OperationRecord.minus(marks, mark));
    }

    public static StepEntry remembered(String name, Answer value, long now) {
        return new StepEntry(name, State.REMEMBERED, Set.of(), 0, Slot.Row.NOBODY, now, now, Payload.of(value));
    }

    public boolean mayHaveEffect() {
        return state == State.BEGUN || state == State.DONE;
    }

    public boolean isUndoInDoubt() {
        return mayHaveEffect() && is(Mark.UNDO_BEGUN);
    }

    /** Whether an operator can settle it, once no try is running. */
    public boolean isUnsettled() {
        return state == State.BEGUN || (state == State.DONE && is(Mark.RESULT_WANTED)) || isUndoInDoubt();
    }

    public StepEntry done(Answer kept, long now) {
        Set<Mark> rest = OperationRecord.minus(marks, Mark.RESULT_WANTED);
        StepEntry done =
                new StepEntry(name, State.DONE, rest, calls, caller, beganAt, Math.min(endedAt, now), Payload.of(kept));
        return is(Mark.HAS_RESULT) && !kept.isPresent() ? done.marked(Mark.RESULT_WANTED) : done;
    }
}
