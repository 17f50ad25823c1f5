package dev.onceguard.record;

import dev.onceguard.record.Journal.Hold;
import dev.onceguard.record.Journal.Phase;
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
                isInDoubt(journal, now),
                "rerun is for an operation that is in doubt or has lapsed. This one is neither");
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

    /** The background makes its next try now. */
    public static Journal finishing(Journal journal, long now) {
        Assert.isTrue(
                journal.phase() == Phase.FORWARD,
                "finish is for an operation that is unfinished. This one has ended, or is being undone");
        Assert.isTrue(
                Schedule.heedingDeadline(journal, now).phase() == Phase.FORWARD,
                "Its finishWithin has run out, so its next try undoes it");
        return due(journal, now);
    }

    /** The background undoes it now, and it ends as cancelled. */
    public static Journal undoing(Journal journal, long now) {
        Assert.isTrue(
                journal.isUnderWay() && Undoing.isPossible(journal),
                "It cannot be undone: it has ended, or a step that has no undo may have had its effect");
        return due(
                journal.phase() == Phase.UNDOING
                        ? journal
                        : Undoing.decided(journal).marked(Journal.Mark.CANCELLING),
                now);
    }

    private static Journal due(Journal journal, long now) {
        Assert.isTrue(journal.plan() != null, "It has no finishWithin, so only its client's retry can move it on");
        Assert.isTrue(journal.hold() != Journal.Hold.IN_DOUBT, "It is in doubt. Settle that first");
        return Ownership.released(Schedule.hurried(journal), now);
    }

    /** As {@link #closedUnsettled}, if nothing of it is in doubt. */
    public static Journal closed(Journal journal, long now) {
        Assert.isTrue(
                !hasUnsettledSteps(journal),
                "A step of it is not settled, and closing would forget that. Settle the step, or post close_unsettled");
        return closedUnsettled(journal, now);
    }

    public static boolean hasUnsettledSteps(Journal journal) {
        return journal.phase() != Phase.LATE
                && journal.effects().stream().anyMatch(entry -> isUnsettled(journal, entry));
    }

    /** A result matters only while the work may still need it. */
    public static boolean isUnsettled(Journal journal, StepEntry entry) {
        return entry.isUnsettled() && (journal.isUnderWay() || entry.state() == StepEntry.State.BEGUN);
    }

    /** Whether it stays as it is unless a person or its client does something. */
    public static boolean needsPerson(Journal journal) {
        return Schedule.pause(journal) == Slot.Versioned.NEVER
                || journal.effects().stream()
                        .anyMatch(entry -> entry.isUnsettled() && !entry.is(StepEntry.Mark.SETTLES_ITSELF));
    }

    /** Forgets its answer and its results. What a person must still look at stays listed. */
    public static Journal erased(Journal journal, long now) {
        Assert.isTrue(!journal.isUnderWay(), "It has not ended. Let it end, or close it, and then erase it");
        if (!journal.hasSucceeded()) {
            return Undoing.barred(journal, now);
        }
        Journal bare = journal.withPhase(Phase.DONE).withAnswer(Payload.NONE).withEntries(EntryLog.EMPTY);
        for (StepEntry entry : journal.entries().all()) {
            bare = bare.with(entry.withResult(Payload.NONE));
        }
        return bare;
    }

    /** A person has dealt with all of it. It leaves the list, and no step of it runs again. */
    public static Journal closedUnsettled(Journal journal, long now) {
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
                entry.isUnsettled() || isCorrectable(journal, entry),
                "That step is neither in doubt nor lacks its result");
        Assert.isTrue(
                result.isPresent() || !entry.is(StepEntry.Mark.HAS_RESULT) || !journal.isUnderWay(),
                "That step has a result, which the rest of the work needs. Give it as result");
        boolean known = entry.state() == StepEntry.State.DONE && !entry.is(StepEntry.Mark.BY_HAND);
        // Work that has succeeded without this step may have had the same effect in another way.
        boolean extra = journal.hasSucceeded() && entry.is(StepEntry.Mark.PASSED);
        return settled(
                extra ? journal.marked(Journal.Mark.DIVERGED) : journal,
                (known ? entry.marked(StepEntry.Mark.KNOWN_DONE) : entry)
                        .marked(StepEntry.Mark.BY_HAND)
                        .done(result.isPresent() ? result : Answer.NULL, now),
                now);
    }

    /** The step had no effect. */
    public static Journal stepFailed(Journal journal, StepEntry entry, long now) {
        Assert.isTrue(
                entry.state() == StepEntry.State.BEGUN
                        || (isCorrectable(journal, entry)
                                && entry.state() == StepEntry.State.DONE
                                && !entry.is(StepEntry.Mark.KNOWN_DONE)),
                "That step is known to have had its effect, so it never runs again");
        return settled(
                journal,
                entry.marked(StepEntry.Mark.BY_HAND)
                        .withState(StepEntry.State.FAILED)
                        .withEndedAt(Math.min(entry.endedAt(), now))
                        .withResult(Payload.NONE),
                now);
    }

    /** What an operator has said of a step can be said anew, until the work has acted on it. */
    private static boolean isCorrectable(Journal journal, StepEntry entry) {
        boolean builtOn = !entry.is(StepEntry.Mark.PASSED)
                && journal.entries().all().stream()
                        .dropWhile(earlier -> !earlier.name().equals(entry.name()))
                        .skip(1)
                        .anyMatch(later -> later.state() != StepEntry.State.FAILED);
        return entry.is(StepEntry.Mark.BY_HAND) && entry.state() != StepEntry.State.UNDONE && !builtOn;
    }

    /** An operation that is itself in doubt stays so. */
    private static Journal settled(Journal journal, StepEntry entry, long now) {
        Assert.isTrue(
                journal.phase() != Phase.LATE, "A late result cannot be changed. Once it is dealt with, post close");
        Assert.isTrue(
                journal.phase() != Phase.UNDOING || !entry.mayHaveEffect() || entry.is(StepEntry.Mark.HAS_UNDO),
                "That step has no undo, and the others are being undone. Take its effect back by hand");
        Journal next = journal.with(entry.withCaller(Slot.Versioned.NOBODY));
        return next.isUnderWay() && !isInDoubt(next, now) ? Ownership.released(next, now) : next;
    }
}
