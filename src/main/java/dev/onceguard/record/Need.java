package dev.onceguard.record;

import dev.onceguard.record.OperationRecord.Hold;
import dev.onceguard.record.OperationRecord.Mark;
import dev.onceguard.record.OperationRecord.Phase;
import dev.onceguard.store.Slot;

/** Why a record needs a person. The page, the JSON, the gauge and the event all go by {@link #of}. */
public enum Need {
    /** It is settled, or is on its way there. */
    NONE,
    /** It stays as it is unless a person or its client does something. */
    STOPPED,
    FAILING_UNDO,
    OVERDUE;

    private static final int UNDO_FAILURES = 3;
    private static final long GRACE = 60_000;

    /** The background goes on trying one that is overdue, or whose undo fails. */
    public static Need of(OperationRecord record, long now) {
        RecordState state = RecordState.of(record, now);
        if (state != RecordState.RUNNING && !state.isListed) {
            return NONE;
        }
        if (state.isListed && !goesOnByItself(record)) {
            return STOPPED;
        }
        if (record.phase() == Phase.UNDOING
                && record.effects().stream()
                        .anyMatch(effect -> record.history().failuresOfUndo(effect.name()) >= UNDO_FAILURES)) {
            return FAILING_UNDO;
        }
        OperationRecord.Plan plan = record.plan();
        return plan != null && now > plan.deadline() + record.lag() + GRACE ? OVERDUE : NONE;
    }

    /** What is pending at a gateway has no plan, since its backend has that. */
    private static boolean goesOnByItself(OperationRecord record) {
        boolean pending = record.is(Mark.PENDING) && record.phase() == Phase.FORWARD && record.hold() == Hold.FREE;
        return (Schedule.pause(record) != Slot.Row.NEVER || pending)
                && record.effects().stream()
                        .allMatch(entry -> !entry.isUnsettled() || entry.is(StepEntry.Mark.SETTLES_ITSELF));
    }
}
