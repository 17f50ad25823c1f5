package dev.onceguard.record;

import dev.onceguard.record.StepEntry.State;
import dev.onceguard.store.Slot;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How an entry changes. Each is a pure function that is safe to apply twice, and to a journal in which another has changed
 * that entry meanwhile.
 */
public final class StepMoves {
    private StepMoves() {}

    /** The owner is about to call. A transactional step has no effect until it commits, and its entry commits with it. */
    public static Journal begun(Journal journal, StepRules step, long now) {
        StepEntry last = journal.entry(step.name());
        if (last != null && (last.state() == State.DONE || last.caller().equals(journal.owner()))) {
            return journal;
        }
        StepEntry first = new StepEntry(
                step.name(),
                step.transactional() ? State.FAILED : State.BEGUN,
                step.marks(),
                1,
                journal.owner(),
                now,
                step.transactional() ? now : StepEntry.UNDER_WAY,
                Payload.NONE);
        return journal.with(
                last == null || last.state() == State.FAILED
                        ? first
                        : first.withState(State.BEGUN)
                                .withCalls(last.calls() + 1)
                                .withBeganAt(last.beganAt()));
    }

    /** Returns the entry if the owner may call, now that the store has confirmed {@link #begun}. */
    public static @Nullable StepEntry callable(Journal journal, String step) {
        StepEntry entry = journal.entry(step);
        return entry != null && entry.state() != State.DONE && entry.caller().equals(journal.owner()) ? entry : null;
    }

    /** The owner's call had no effect. That says nothing of an earlier call, which is as much in doubt as it was before. */
    public static Journal declined(Journal journal, String step, @Nullable StepEntry before, long now) {
        StepEntry entry = callable(journal, step);
        if (entry == null || entry.state() != State.BEGUN) {
            return journal;
        }
        return journal.with(
                entry.calls() > 1 && before != null
                        ? entry.withEndedAt(before.endedAt())
                        : entry.withState(State.FAILED).withEndedAt(now));
    }

    /** The owner's call has ended, and nobody knows how. */
    public static Journal ended(Journal journal, String step, long now) {
        StepEntry entry = callable(journal, step);
        return entry == null ? journal : journal.with(entry.withEndedAt(now));
    }

    /** The owner has the step's result, from its call or from a lookup. */
    public static Journal done(Journal journal, StepEntry done) {
        StepEntry entry = journal.entry(done.name());
        return entry != null
                        && (entry.state() == State.UNDONE
                                || (entry.state() == State.DONE && !entry.is(StepEntry.Mark.RESULT_WANTED)))
                ? journal
                : journal.with(done);
    }

    /** The work has caught the failures of these steps, and goes on without them. */
    public static Journal passed(Journal journal, List<String> steps) {
        Journal next = journal;
        for (String step : steps) {
            next = marked(next, step, StepEntry.Mark.PASSED);
        }
        return next;
    }

    public static Journal marked(Journal journal, String step, StepEntry.Mark mark) {
        StepEntry entry = journal.entry(step);
        return entry == null ? journal : journal.with(entry.marked(mark));
    }

    /**
     * A try that has lost the journal gives the result of its own call. Returns null if that comes too late, since the step
     * has been called again or settled without it, and the call may then have been a second effect.
     */
    public static @Nullable Journal supplied(Journal journal, StepEntry done) {
        StepEntry entry = journal.entry(done.name());
        if (entry == null) {
            return null;
        }
        boolean itsCall = entry.caller().equals(done.caller());
        if (itsCall && entry.state() == State.BEGUN) {
            return journal.with(done.withMarks(Stream.concat(entry.marks().stream(), done.marks().stream())
                    .collect(Collectors.toUnmodifiableSet())));
        }
        boolean known = itsCall
                ? entry.state() != State.FAILED
                : entry.calls() == 1
                        && entry.caller().equals(Slot.Versioned.NOBODY)
                        && (entry.state() == State.DONE || entry.state() == State.UNDONE)
                        && entry.result().equals(done.result());
        return known ? journal : null;
    }
}
