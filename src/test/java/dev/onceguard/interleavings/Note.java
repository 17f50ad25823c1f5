package dev.onceguard.interleavings;

import dev.onceguard.record.Schedule;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.StepMoves;
import dev.onceguard.record.StepRules;
import dev.onceguard.record.Undoing;
import org.jspecify.annotations.Nullable;

/** A change that a try has noted and the store has not confirmed. It is a value, so that equal states are seen as such. */
record Note(Kind kind, StepRules step, @Nullable StepEntry entry, long time) {
    enum Kind {
        BEGUN,
        DECLINED,
        ENDED,
        LOOKED_UP,
        RETURNED,
        WAITING,
        DECIDED,
        UNDONE,
        NOT_FOUND
    }

    Journal apply(Journal journal) {
        return switch (kind) {
            case BEGUN -> StepMoves.begun(journal, step, time);
            case DECLINED -> StepMoves.declined(journal, step.name(), entry, time);
            case WAITING -> Schedule.waiting(journal);
            case DECIDED -> Undoing.decided(journal);
            case UNDONE -> Undoing.undone(journal, step.name());
            case NOT_FOUND -> Undoing.notFound(journal, step.name());
            case ENDED -> StepMoves.ended(journal, step.name(), time);
            case LOOKED_UP, RETURNED -> StepMoves.done(journal, entry);
        };
    }
}
