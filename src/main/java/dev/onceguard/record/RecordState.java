package dev.onceguard.record;

import dev.onceguard.Operations;
import dev.onceguard.record.OperationRecord.Mark;
import dev.onceguard.record.OperationRecord.Phase;
import java.util.Locale;
import lombok.RequiredArgsConstructor;

/** Where a record stands. Clients, operators, logs and metrics all go by {@link #of}. */
@RequiredArgsConstructor
public enum RecordState {
    /** It has no record to speak of. */
    FREE(false, Operations.State.UNDONE),
    RUNNING(false, Operations.State.RUNNING),
    LAPSED(true, Operations.State.IN_DOUBT),
    IN_DOUBT(true, Operations.State.IN_DOUBT),
    UNFINISHED(true, Operations.State.UNFINISHED),
    UNDOING(true, Operations.State.UNDOING),
    STUCK(true, Operations.State.UNFINISHED),
    DONE(false, Operations.State.DONE),
    /** It is done, but a step is in doubt. */
    DONE_UNSETTLED(true, Operations.State.DONE),
    DIVERGED(true, Operations.State.DONE),
    KEPT_FAILURE(true, Operations.State.DONE),
    UNDONE(false, Operations.State.UNDONE),
    CANCELLED(false, Operations.State.CANCELLED),
    SPENT(false, Operations.State.IN_DOUBT),
    LATE(true, Operations.State.IN_DOUBT),
    UNREADABLE(true, Operations.State.IN_DOUBT);

    /** Whether it is not settled, and so stands in the operator's list. */
    public final boolean isListed;

    private final Operations.State told;

    public static RecordState of(OperationRecord record, long now) {
        if (record.isRunning(now)) {
            return RUNNING;
        }
        if (record.isUnbound(now)) {
            return record.round() > 1 ? UNDONE : FREE;
        }
        return switch (record.phase()) {
            case FORWARD, UNDOING ->
                switch (record.hold()) {
                    case RUNNING -> LAPSED;
                    case IN_DOUBT -> IN_DOUBT;
                    case STUCK, HALTED -> STUCK;
                    case FREE -> record.phase() == Phase.FORWARD ? UNFINISHED : UNDOING;
                };
            case FINISHED, DONE -> ofSuccess(record);
            case FREE -> UNDONE;
            case CANCELLED -> CANCELLED;
            case SPENT -> SPENT;
            case LATE -> LATE;
            case UNREADABLE -> UNREADABLE;
        };
    }

    private static RecordState ofSuccess(OperationRecord record) {
        if (record.is(Mark.DIVERGED) || record.is(Mark.KEPT_FAILURE)) {
            return record.is(Mark.DIVERGED) ? DIVERGED : KEPT_FAILURE;
        }
        return record.effects().stream().anyMatch(entry -> entry.state() == StepEntry.State.BEGUN)
                ? DONE_UNSETTLED
                : DONE;
    }

    /** Whether nobody knows what became of the operation as a whole. */
    public boolean isInDoubt() {
        return this == LAPSED || this == IN_DOUBT;
    }

    /** What a client is told of a record in this state. What the background will take up is no doubt of the client's. */
    public Operations.State toldOf(OperationRecord record) {
        Operations.State state = this == LAPSED && record.plan() != null ? Operations.State.UNFINISHED : told;
        return record.phase() == Phase.UNDOING
                        && (state == Operations.State.RUNNING || state == Operations.State.UNFINISHED)
                ? Operations.State.UNDOING
                : state;
    }

    /** The name that operators and metrics see. */
    public String code() {
        return this == DONE_UNSETTLED ? DONE.code() : name().toLowerCase(Locale.ROOT);
    }
}
