package dev.onceguard.core.journal;

import dev.onceguard.core.journal.Journal.Hold;
import dev.onceguard.core.journal.Journal.Phase;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Slot;
import java.util.Set;
import org.springframework.util.Assert;

/** What an operator or a resolver does to a journal that no try is running. Each is a pure function, and refuses a slip. */
public final class Settling {
    private Settling() {}

    /** Whether the operation as a whole is in doubt or has lapsed. */
    public static boolean isInDoubt(Journal journal, long now) {
        return journal.hold() == Hold.IN_DOUBT || journal.hasLapsed(now);
    }

    /** The next try may take it up, with the steps that it has. */
    public static Journal rerun(Journal journal, long now) {
        Assert.isTrue(
                isInDoubt(journal, now) || journal.hold() == Journal.Hold.STUCK,
                "rerun is for an operation that is in doubt, has lapsed or is stuck. This one is none of these");
        return Ownership.released(journal, now);
    }

    /** Repeats get {@code duplicate}. A step that is in doubt stays listed. */
    public static Journal done(Journal journal, long now) {
        Assert.isTrue(
                isInDoubt(journal, now) && journal.phase() == Phase.FORWARD,
                "done is for an operation that is in doubt or has lapsed. To end this one as it stands, post close");
        return lasting(journal, now).endedAs(Phase.DONE);
    }

    /** What a person ends bars its key for as long as it would have waited, since its client may return as late. */
    private static Journal lasting(Journal journal, long now) {
        Journal free = Ownership.abandoned(journal, now);
        return journal.isUnderWay() ? free.withRetention(Math.max(free.retention(), free.expiresAt() - now)) : free;
    }

    /** A person has dealt with all of it. It leaves the list, and no step of it runs again. */
    public static Journal closed(Journal journal, long now) {
        Journal free = lasting(journal, now);
        if (journal.phase() == Phase.UNDOING) {
            return Undoing.ended(free.marked(Journal.Mark.CANCELLING), now);
        }
        return free.endedAs(journal.phase() == Phase.LATE ? Phase.FREED : Phase.DONE)
                .withMarks(Set.of())
                .withEntries(EntryLog.EMPTY);
    }

    /** The step had its effect, and this is its result. */
    public static Journal stepDone(Journal journal, StepEntry entry, Answer result, long now) {
        Assert.isTrue(
                entry.isUnsettled() || entry.is(StepEntry.Mark.BY_HAND),
                "That step is neither in doubt nor lacks its result");
        Assert.isTrue(
                result.isPresent() || !entry.is(StepEntry.Mark.HAS_RESULT) || !journal.isUnderWay(),
                "That step has a result, which the rest of the work needs. Give it as result");
        return settled(
                journal,
                entry.marked(StepEntry.Mark.BY_HAND).done(result.isPresent() ? result : Answer.NULL, now),
                now);
    }

    /** The step had no effect. */
    public static Journal stepFailed(Journal journal, StepEntry entry, long now) {
        Assert.isTrue(
                entry.state() == StepEntry.State.BEGUN || entry.is(StepEntry.Mark.BY_HAND),
                "That step is known to have had its effect, so it never runs again");
        return settled(
                journal,
                entry.withState(StepEntry.State.FAILED)
                        .withEndedAt(Math.min(entry.endedAt(), now))
                        .withResult(Payload.NONE),
                now);
    }

    /** An operation that is itself in doubt stays so. */
    private static Journal settled(Journal journal, StepEntry entry, long now) {
        Assert.isTrue(
                journal.phase() != Phase.LATE, "A late result cannot be changed. Once it is dealt with, post close");
        Journal next = journal.with(entry.withCaller(Slot.Versioned.NOBODY));
        return next.isUnderWay() && !isInDoubt(next, now) ? Ownership.released(next, now) : next;
    }
}
