package dev.onceguard.record;

import dev.onceguard.OperationEnded.Reason;
import dev.onceguard.record.OperationRecord.Hold;
import dev.onceguard.record.OperationRecord.Mark;
import dev.onceguard.record.OperationRecord.Phase;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Slot;
import org.jspecify.annotations.Nullable;

/** When the background takes a record up, and what its deadline does. Each is a pure function. */
public final class Schedule {
    private static final long FIRST_PAUSE = 1000;
    private static final long LONGEST_PAUSE = 5 * 60 * 1000;

    /** It makes for a pause of 16 s. */
    private static final int TRIES_WHILE_WAITING = 4;

    private Schedule() {}

    /** The plan comes with the first step: until then there is nothing for the background to finish. */
    public static OperationRecord planned(OperationRecord record, Answer arguments, long deadline) {
        if (record.plan() != null || !(record.hasSteps() || record.is(Mark.PENDING))) {
            return record;
        }
        long keptUntil = Math.max(record.keptUntil(), deadline + record.retention());
        return record.toBuilder()
                .plan(new OperationRecord.Plan(Payload.of(arguments), deadline, 0))
                .keptUntil(keptUntil)
                .expiresAt(Math.max(record.expiresAt(), keptUntil))
                .build();
    }

    /** How long after the end of its lease the next try is due. A back-off does not outlast the deadline. */
    public static long pause(OperationRecord record) {
        OperationRecord.Plan plan = record.plan();
        if (plan == null || !(record.hold() == Hold.RUNNING || record.hold() == Hold.FREE)) {
            return Slot.Row.NEVER;
        }
        long backOff = Math.min(FIRST_PAUSE << Math.min(plan.tries(), 20), LONGEST_PAUSE);
        return record.phase() == Phase.FORWARD
                ? Math.min(backOff, Math.max(FIRST_PAUSE, plan.deadline() - record.leaseEnd()))
                : backOff;
    }

    /** The same for whichever comes first, its next try or its events. */
    static long pauseOfRow(OperationRecord record) {
        long nextTry = pause(record);
        if (record.notices().isEmpty()) {
            return nextTry;
        }
        long events = Math.max(0, record.noticesDue() - record.leaseEnd());
        return nextTry == Slot.Row.NEVER ? events : Math.min(nextTry, events);
    }

    /** What it waited for has come. A try that is running may have looked too early, so the next must be soon. Returns null if it is. */
    public static @Nullable OperationRecord urged(OperationRecord record) {
        return record.phase() == Phase.FORWARD && pause(record) > FIRST_PAUSE ? hurried(record) : null;
    }

    /** Starts its back-off anew. */
    static OperationRecord hurried(OperationRecord record) {
        OperationRecord.Plan plan = record.plan();
        return plan == null ? record : record.withPlan(plan.withTries(0));
    }

    /** The background takes it up, and its try is counted before it runs. Returns null if it is not the background's to take. */
    public static @Nullable OperationRecord resumed(OperationRecord found, Claim claim, long now) {
        OperationRecord.Plan plan = found.plan();
        if (plan == null || !(found.hold() == Hold.FREE || found.hasLapsed(now))) {
            return null;
        }
        if (found.hasLapsed(now) && hasHadItsLastTry(found)) {
            return failed(found, now);
        }
        return Ownership.taken(found.withPlan(plan.withTries(plan.tries() + 1)), claim, now);
    }

    /** Has it undone if its time has run out, or if a person has cleared the way for a decline. */
    static OperationRecord steered(OperationRecord record, long now) {
        if (record.reason() == Reason.DECLINED) {
            return Undoing.decided(record, Reason.DECLINED);
        }
        OperationRecord.Plan plan = record.plan();
        if (plan == null || record.phase() != Phase.FORWARD || now < plan.deadline()) {
            return record;
        }
        return Undoing.isPossible(record)
                ? Undoing.decided(record, Reason.TIME_RAN_OUT).marked(Mark.CANCELLING)
                : record.marked(Mark.LAST_TRY);
    }

    /** A try that only had to wait for a lookup's lag was not the last. The next comes before the operation could be overdue. */
    public static OperationRecord waiting(OperationRecord record) {
        OperationRecord.Plan plan = record.plan();
        return record.unmarked(Mark.LAST_TRY)
                .withPlan(plan == null ? null : plan.withTries(Math.min(plan.tries(), TRIES_WHILE_WAITING)));
    }

    /** Whether its next try would undo it. */
    public static boolean undoesNext(OperationRecord record, long now) {
        return steered(record, now).phase() == Phase.UNDOING;
    }

    /** The verdict "released", which leaves it stuck after its last try. */
    public static OperationRecord failed(OperationRecord record, long now) {
        OperationRecord free = Ownership.released(record, now);
        return hasHadItsLastTry(free) ? free.withHold(Hold.STUCK) : free;
    }

    private static boolean hasHadItsLastTry(OperationRecord record) {
        return record.is(Mark.LAST_TRY) && !Undoing.isPossible(record);
    }
}
