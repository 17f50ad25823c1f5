package dev.onceguard.record;

import dev.onceguard.OperationEnded.Reason;
import dev.onceguard.record.OperationRecord.Phase;
import dev.onceguard.store.Answer;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Store;
import java.util.List;
import java.util.Set;
import org.springframework.util.Assert;
import org.springframework.util.CollectionUtils;

/** What an operator or a resolver does to a record that no try is running. Each is a pure function, and refuses a slip. */
public final class Settling {
    private Settling() {}

    private static boolean isInDoubt(OperationRecord record, long now) {
        return RecordState.of(record, now).isInDoubt();
    }

    /** A page of its entries is lost, so nothing that it says of its steps can be relied on. */
    static OperationRecord unreadable(OperationRecord record) {
        return record.endedAs(Phase.UNREADABLE).withEntries(EntryLog.EMPTY).withMarks(Set.of());
    }

    /** The next try may take it up, with the steps that it has. */
    public static OperationRecord rerun(OperationRecord record, long now) {
        Assert.isTrue(
                isInDoubt(record, now),
                "rerun is for an operation that is in doubt or has lapsed. This one is neither");
        // The bar leaves a row with a version, so that of several who ask at once only one is told that it was theirs.
        return Ownership.released(
                record.unmarked(OperationRecord.Mark.RESIDUE).withBarUntil(now + Store.LONGEST_DELAY.toMillis()), now);
    }

    /** Repeats get the answer, or {@code duplicate} if there is none. A step that is in doubt stays listed. */
    public static OperationRecord done(OperationRecord record, Answer answer, long now) {
        Assert.isTrue(
                isInDoubt(record, now) && record.phase() == Phase.FORWARD,
                "done is for an operation that is in doubt or has lapsed. To end this one as it stands, post close");
        return lasting(record, now).endedAs(Phase.DONE).withAnswer(Payload.of(answer));
    }

    /** What a person ends bars its key for as long as it would have waited, since its client may return as late. */
    private static OperationRecord lasting(OperationRecord record, long now) {
        OperationRecord free = Ownership.abandoned(record, now);
        return record.hasSucceeded() ? free : free.withRetention(Math.max(free.retention(), record.expiresAt() - now));
    }

    /** The background makes its next try now. */
    public static OperationRecord finishing(OperationRecord record, long now) {
        Assert.isTrue(
                record.phase() == Phase.FORWARD,
                "finish is for an operation that is unfinished. This one has ended, or is being undone");
        Assert.isTrue(
                record.hold() != OperationRecord.Hold.HALTED,
                "It has stopped at a decline, or has left its path. To call that step, post go_on");
        Assert.isTrue(record.hold() != OperationRecord.Hold.IN_DOUBT, "It is in doubt. Settle that first");
        OperationRecord next = record.withReason(null);
        requireTimeLeft(next, now);
        return due(next, now);
    }

    private static void requireTimeLeft(OperationRecord record, long now) {
        Assert.isTrue(!Schedule.undoesNext(record, now), "Its finishWithin has run out, so its next try undoes it");
    }

    /** Lets the next try call a step that was declined, or one that it comes to before it has reached today's effects. */
    public static OperationRecord goingOn(OperationRecord record, long now) {
        Assert.isTrue(
                record.hold() == OperationRecord.Hold.HALTED,
                "go_on is for an operation that has stopped at a decline, or has left the path of its earlier tries");
        OperationRecord next = record.withReason(null).unmarked(OperationRecord.Mark.OFF_PATH);
        for (StepEntry effect : record.is(OperationRecord.Mark.OFF_PATH) ? record.effects() : List.<StepEntry>of()) {
            next = next.with(effect.marked(StepEntry.Mark.WAIVED));
        }
        requireTimeLeft(next, now);
        return Ownership.released(Schedule.hurried(next), now);
    }

    /** The background undoes it now, and it ends as cancelled. */
    public static OperationRecord undoing(OperationRecord record, long now) {
        Assert.isTrue(
                record.isUnderWay() && Undoing.isPossible(record),
                "It cannot be undone: it has ended, or a step that has no undo may have had its effect");
        return due(
                record.phase() == Phase.UNDOING
                        ? record
                        : Undoing.decided(record, Reason.OPERATOR).marked(OperationRecord.Mark.CANCELLING),
                now);
    }

    private static OperationRecord due(OperationRecord record, long now) {
        Assert.isTrue(record.plan() != null, "It has no finishWithin, so only its client's retry can move it on");
        return Ownership.released(Schedule.hurried(record), now);
    }

    /** As {@link #closedUnsettled}, if nothing of it is in doubt. */
    public static OperationRecord closed(OperationRecord record, long now) {
        Assert.isTrue(
                !hasUnsettledSteps(record),
                "A step of it is not settled, and closing would forget that. Settle the step, or post close_unsettled");
        return closedUnsettled(record, now);
    }

    public static boolean hasUnsettledSteps(OperationRecord record) {
        return record.phase() == Phase.UNREADABLE
                || (record.phase() != Phase.LATE
                        && record.effects().stream().anyMatch(entry -> isUnsettled(record, entry)));
    }

    /** A result matters only while the work may still need it. */
    public static boolean isUnsettled(OperationRecord record, StepEntry entry) {
        return entry.isUnsettled() && (record.isUnderWay() || entry.state() == StepEntry.State.BEGUN);
    }

    /** Forgets its answer and its results, and whose it was. What a person must still look at stays listed. */
    public static OperationRecord erased(OperationRecord record, long now) {
        Assert.isTrue(
                record.hasSucceeded() || record.phase() == Phase.FREE || record.phase() == Phase.CANCELLED,
                "It has not ended, or cannot be read. Let it end, or settle or close it, and then erase it");
        if (!record.hasSucceeded()) {
            // An event that is still to be published would name the caller and the key.
            Submission first = record.submission();
            return Undoing.barred(record, now)
                    .withNotices(List.of())
                    .withSubmission(new Submission(
                            new RecordId(first.id().opaque()), "", "", "", first.request(), first.sender()));
        }
        OperationRecord bare =
                record.withPhase(Phase.DONE).withAnswer(Payload.NONE).withEntries(EntryLog.EMPTY);
        for (StepEntry entry : record.entries().all()) {
            bare = bare.with(entry.withResult(Payload.NONE));
        }
        return bare;
    }

    /** A person has dealt with all of it. It leaves the list, and no step of it runs again. */
    public static OperationRecord closedUnsettled(OperationRecord record, long now) {
        Assert.isTrue(
                record.hasSteps() || record.phase() != Phase.FORWARD,
                "A run that has no steps is settled as done or rerun");
        OperationRecord free = lasting(record, now).keepingLast();
        if (record.phase() == Phase.UNDOING) {
            return Undoing.ended(free.marked(OperationRecord.Mark.CANCELLING), now);
        }
        return record.phase() == Phase.LATE
                ? Ownership.freed(free.withRound(1).withToken(null), now)
                : free.endedAs(Phase.DONE).withMarks(Set.of()).withEntries(EntryLog.EMPTY);
    }

    /** The step had its effect, and this is its result. If its undo is in doubt, this speaks of that. */
    public static OperationRecord stepDone(OperationRecord record, StepEntry entry, Answer result, long now) {
        if (entry.isUndoInDoubt()) {
            return settled(record, entry.withState(StepEntry.State.UNDONE), now);
        }
        Assert.isTrue(
                entry.isUnsettled() || isCorrectable(record, entry),
                "That step is neither in doubt nor lacks its result");
        Assert.isTrue(
                result.isPresent() || !entry.is(StepEntry.Mark.HAS_RESULT) || !record.isUnderWay(),
                "That step has a result, which the rest of the work needs. Give it as result");
        boolean known = entry.state() == StepEntry.State.DONE && !entry.is(StepEntry.Mark.BY_HAND);
        // Work that has succeeded without this step may have had the same effect in another way.
        boolean extra = record.hasSucceeded() && (entry.is(StepEntry.Mark.PASSED) || isFollowed(record, entry));
        return settled(
                extra ? record.marked(OperationRecord.Mark.DIVERGED) : record,
                (known ? entry.marked(StepEntry.Mark.KNOWN_DONE) : entry)
                        .marked(StepEntry.Mark.BY_HAND)
                        .done(result.isPresent() ? result : Answer.NULL, now),
                now);
    }

    /** The step had no effect. If its undo is in doubt, this speaks of that. */
    public static OperationRecord stepFailed(OperationRecord record, StepEntry entry, long now) {
        if (entry.isUndoInDoubt()) {
            return settled(record, entry.unmarked(StepEntry.Mark.UNDO_BEGUN), now);
        }
        Assert.isTrue(
                entry.state() == StepEntry.State.BEGUN
                        || (isCorrectable(record, entry)
                                && entry.state() == StepEntry.State.DONE
                                && !entry.is(StepEntry.Mark.KNOWN_DONE)),
                "That step is known to have had its effect, so it never runs again");
        return settled(
                record,
                entry.marked(StepEntry.Mark.BY_HAND)
                        .withState(StepEntry.State.FAILED)
                        .withEndedAt(Math.min(entry.endedAt(), now))
                        .withResult(Payload.NONE),
                now);
    }

    /** A person has taken the step's effect back, so the undos of earlier steps go on. */
    public static OperationRecord stepUndone(OperationRecord record, StepEntry entry, long now) {
        Assert.isTrue(
                record.phase() == Phase.UNDOING
                        && entry.equals(CollectionUtils.lastElement(record.effects()))
                        && !entry.isUndoInDoubt(),
                "undone is for the step whose undo comes next, in an operation that is being undone");
        return settled(record, entry.withState(StepEntry.State.UNDONE), now);
    }

    /** What an operator has said of a step can be said anew, until the work has acted on it. */
    private static boolean isCorrectable(OperationRecord record, StepEntry entry) {
        boolean builtOn = !entry.is(StepEntry.Mark.PASSED) && isFollowed(record, entry);
        return entry.is(StepEntry.Mark.BY_HAND) && entry.state() != StepEntry.State.UNDONE && !builtOn;
    }

    /** Whether a step that began after it has been called. */
    private static boolean isFollowed(OperationRecord record, StepEntry entry) {
        return record.steps().stream()
                .dropWhile(earlier -> !earlier.name().equals(entry.name()))
                .skip(1)
                .anyMatch(later -> later.state() != StepEntry.State.FAILED);
    }

    /** An operation that is itself in doubt stays so. */
    private static OperationRecord settled(OperationRecord record, StepEntry entry, long now) {
        Assert.isTrue(
                record.phase() != Phase.LATE, "A late result cannot be changed. Once it is dealt with, post close");
        OperationRecord next = Undoing.judged(record.with(entry.withCaller(Slot.Row.NOBODY)));
        Assert.isTrue(
                next.phase() != Phase.UNDOING || !entry.mayHaveEffect() || entry.is(StepEntry.Mark.HAS_UNDO),
                "That step has no undo, and the others are being undone. Take its effect back by hand");

        return next.isUnderWay() && !isInDoubt(next, now)
                ? Ownership.released(Schedule.hurried(Undoing.unattended(next)), now)
                : next;
    }
}
