package dev.onceguard.record;

import dev.onceguard.record.StepEntry.State;
import dev.onceguard.store.Slot;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How an entry changes. Each is a pure function that is safe to apply twice, and to a record in which another has changed
 * that entry meanwhile.
 */
public final class StepMoves {
    private StepMoves() {}

    /** The owner is about to make the call of that number. A step whose entry commits with it has no effect until then. */
    public static OperationRecord begun(OperationRecord record, StepRules step, int call, long now) {
        StepEntry last = record.entry(step.name());
        if (last != null
                && (last.state() == State.DONE || (last.caller().equals(record.owner()) && last.calls() >= call))) {
            return record;
        }
        StepEntry first = new StepEntry(
                step.name(),
                step.commitsItsEntry() ? State.FAILED : State.BEGUN,
                step.marks(),
                1,
                record.owner(),
                now,
                step.commitsItsEntry() ? now : StepEntry.UNDER_WAY,
                Payload.NONE);
        return record.withLag(Math.max(record.lag(), step.looksUp() ? step.lag() : 0))
                .with(
                        last == null || !last.mayHaveEffect()
                                ? first
                                : first.withState(State.BEGUN)
                                        .withCalls(last.calls() + 1)
                                        .withBeganAt(last.beganAt()));
    }

    /** Returns the entry if the owner may call, now that the store has confirmed {@link #begun}. */
    public static @Nullable StepEntry callable(OperationRecord record, String step) {
        StepEntry entry = record.entry(step);
        return entry != null && entry.state() != State.DONE && entry.caller().equals(record.owner()) ? entry : null;
    }

    /** The owner's call had no effect. That says nothing of an earlier call, which is as much in doubt as it was before. */
    public static OperationRecord withoutEffect(
            OperationRecord record, String step, @Nullable StepEntry before, long now) {
        StepEntry entry = callable(record, step);
        if (entry == null || entry.state() != State.BEGUN) {
            return record;
        }
        return record.with(
                entry.calls() > 1 && before != null
                        ? entry.withEndedAt(before.endedAt())
                        : entry.withState(State.FAILED).withEndedAt(now));
    }

    /** The owner's call has ended, and nobody knows how. */
    public static OperationRecord ended(OperationRecord record, String step, long now) {
        StepEntry entry = callable(record, step);
        return entry == null ? record : record.with(entry.withState(State.BEGUN).withEndedAt(now));
    }

    /** The owner has the step's result, from its call or from a lookup. */
    public static OperationRecord done(OperationRecord record, StepEntry done) {
        StepEntry entry = record.entry(done.name());
        return entry != null
                        && (entry.state() == State.UNDONE
                                || (entry.state() == State.DONE && !entry.is(StepEntry.Mark.RESULT_WANTED)))
                ? record
                : record.with(done);
    }

    /** The work has caught the failures of these steps, and goes on without them. */
    public static OperationRecord passed(OperationRecord record, List<String> steps) {
        OperationRecord next = record;
        for (String step : steps) {
            next = marked(next, step, StepEntry.Mark.PASSED);
        }
        return next;
    }

    public static OperationRecord remembered(OperationRecord record, List<StepEntry> values) {
        OperationRecord next = record;
        for (StepEntry value : values) {
            next = next.with(value);
        }
        return next;
    }

    public static OperationRecord unmarked(OperationRecord record, String step, StepEntry.Mark mark) {
        StepEntry entry = record.entry(step);
        return entry == null ? record : record.with(entry.unmarked(mark));
    }

    public static OperationRecord marked(OperationRecord record, String step, StepEntry.Mark mark) {
        StepEntry entry = record.entry(step);
        return entry == null ? record : record.with(entry.marked(mark));
    }

    /**
     * A try that has lost the record gives the result of its own call. Returns null if that comes too late, since the step
     * has been called again or settled without it, and the call may then have been a second effect.
     */
    public static @Nullable OperationRecord supplied(OperationRecord record, StepEntry done) {
        StepEntry entry = record.entry(done.name());
        if (entry == null) {
            return null;
        }
        boolean itsCall = entry.caller().equals(done.caller());
        if (itsCall && entry.state() == State.BEGUN) {
            OperationRecord next =
                    record.with(done.withMarks(Stream.concat(entry.marks().stream(), done.marks().stream())
                            .collect(Collectors.toUnmodifiableSet())));
            // Work that has succeeded without this result may have had the same effect in another way.
            return record.hasSucceeded() ? next.marked(OperationRecord.Mark.DIVERGED) : next;
        }
        boolean known = itsCall
                ? entry.state() != State.FAILED
                : entry.calls() == 1
                        && entry.caller().equals(Slot.Row.NOBODY)
                        && (entry.state() == State.DONE || entry.state() == State.UNDONE)
                        && entry.result().equals(done.result());
        return known ? record : null;
    }
}
