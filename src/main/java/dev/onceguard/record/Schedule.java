package dev.onceguard.record;

import dev.onceguard.record.Journal.Hold;
import dev.onceguard.record.Journal.Mark;
import dev.onceguard.record.Journal.Phase;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Slot;
import java.time.Duration;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** When the background takes a journal up, and what its deadline does. Each is a pure function. */
public final class Schedule {
    private static final long FIRST_PAUSE = 1000;
    private static final long LONGEST_PAUSE = 5 * 60 * 1000;

    private Schedule() {}

    /** Gives it a plan, unless it has one. */
    public static Journal planned(Journal journal, String method, Answer arguments, Duration within, long now) {
        if (journal.plan() != null) {
            return journal;
        }
        long deadline = now + within.toMillis();
        long keptUntil = Math.max(journal.keptUntil(), deadline + journal.retention());
        return journal.toBuilder()
                .plan(new Journal.Plan(method, Payload.of(arguments), deadline, 0))
                .keptUntil(keptUntil)
                .expiresAt(Math.max(journal.expiresAt(), keptUntil))
                .build();
    }

    /** How long after the end of its lease the next try is due. A back-off does not outlast the deadline. */
    public static long pause(Journal journal) {
        Journal.Plan plan = journal.plan();
        if (plan == null || journal.hold() == Hold.IN_DOUBT || journal.hold() == Hold.STUCK) {
            return Slot.Versioned.NEVER;
        }
        long backOff = Math.min(FIRST_PAUSE << Math.min(plan.tries(), 20), LONGEST_PAUSE);
        return journal.phase() == Phase.FORWARD
                ? Math.min(backOff, Math.max(FIRST_PAUSE, plan.deadline() - journal.leaseEnd()))
                : backOff;
    }

    /** Starts its back-off anew. */
    static Journal hurried(Journal journal) {
        Journal.Plan plan = journal.plan();
        return plan == null ? journal : journal.withPlan(plan.withTries(0));
    }

    /** The background takes it up, and its try is counted before it runs. Returns null if it is not the background's to take. */
    public static @Nullable Journal resumed(Journal found, Claim claim, long now) {
        Journal.Plan plan = found.plan();
        if (plan == null || !(found.hold() == Hold.FREE || found.hasLapsed(now))) {
            return null;
        }
        if (found.hasLapsed(now) && hasHadItsLastTry(found)) {
            return failed(found, now);
        }
        return Ownership.taken(found.withPlan(plan.withTries(plan.tries() + 1)), claim, now);
    }

    static Journal heedingDeadline(Journal journal, long now) {
        Journal.Plan plan = journal.plan();
        if (plan == null || journal.phase() != Phase.FORWARD || now < plan.deadline()) {
            return journal;
        }
        return Undoing.isPossible(journal)
                ? Undoing.decided(journal).marked(Mark.CANCELLING)
                : journal.marked(Mark.LAST_TRY);
    }

    /** A try that only had to wait for a lookup's lag was not the last. */
    public static Journal waiting(Journal journal) {
        return journal.withMarks(
                journal.marks().stream().filter(mark -> mark != Mark.LAST_TRY).collect(Collectors.toUnmodifiableSet()));
    }

    /** The verdict "released", which leaves it stuck after its last try. */
    public static Journal failed(Journal journal, long now) {
        Journal free = Ownership.released(journal, now);
        return hasHadItsLastTry(free) ? free.withHold(Hold.STUCK) : free;
    }

    private static boolean hasHadItsLastTry(Journal journal) {
        return journal.is(Mark.LAST_TRY) && !Undoing.isPossible(journal);
    }
}
