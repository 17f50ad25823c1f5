package dev.onceguard.record;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;

/**
 * What a {@link Step} says of itself, as far as its record cares.
 *
 * @param lag in milliseconds
 */
public record StepRules(
        String name, Set<StepEntry.Mark> marks, boolean looksUp, long lag, boolean reruns, boolean commitsItsEntry) {
    private static final Duration USUAL_LAG = Duration.ofMinutes(2);

    /** What a try does when it reaches a step. */
    public enum Course {
        CALL,
        /** It asks the lookup, and calls only if that is empty and can be believed. */
        LOOK_UP,
        REPLAY,
        /** It waits for a person. */
        HOLD,
        /** It failed on an earlier try, whose path this one must keep to. */
        FAIL,
        /** No step may begin any more, and this one is new. */
        STOP
    }

    public static StepRules of(Step<?> step, boolean hasResult, boolean commitsItsEntry) {
        boolean looksUp = step.lookup() != null;
        boolean reruns = step.onCrash() == OnCrash.RERUN;
        Set<StepEntry.Mark> marks = EnumSet.noneOf(StepEntry.Mark.class);
        if (hasResult) {
            marks.add(StepEntry.Mark.HAS_RESULT);
        }
        if (step.undo() != null) {
            marks.add(StepEntry.Mark.HAS_UNDO);
        }
        if (looksUp) {
            marks.add(StepEntry.Mark.HAS_LOOKUP);
        }
        if (reruns) {
            marks.add(StepEntry.Mark.KEYED);
        }
        if (looksUp || reruns) {
            marks.add(StepEntry.Mark.SETTLES_ITSELF);
        }
        return new StepRules(
                step.name(),
                marks,
                looksUp,
                requireNonNullElse(step.lag(), USUAL_LAG).toMillis(),
                reruns,
                commitsItsEntry);
    }

    public Course course(OperationRecord record, long now) {
        StepEntry entry = record.entry(name);
        if (entry != null && entry.is(StepEntry.Mark.PASSED)) {
            return Course.FAIL;
        }
        if (record.phase() != OperationRecord.Phase.FORWARD) {
            return entry == null || entry.state() == StepEntry.State.REMEMBERED
                    ? Course.STOP
                    : entry.state() == StepEntry.State.BEGUN || entry.state() == StepEntry.State.FAILED
                            ? Course.FAIL
                            : Course.REPLAY;
        }
        if (entry == null || entry.state() == StepEntry.State.FAILED || entry.state() == StepEntry.State.REMEMBERED) {
            return Course.CALL;
        }
        if (entry.state() != StepEntry.State.BEGUN) {
            return Course.REPLAY;
        }
        if (looksUp) {
            return Course.LOOK_UP;
        }
        return isKeyed(record, entry, now) ? Course.CALL : Course.HOLD;
    }

    /** Whether another call would only get the result of the first. A provider need not keep a key for longer than the retention. */
    public boolean isKeyed(OperationRecord record, StepEntry entry, long now) {
        return reruns && entry.mayHaveEffect() && now - entry.beganAt() < record.retention();
    }

    /** Whether a lookup that started then is too early for its silence to mean anything. */
    public boolean isTooEarly(StepEntry entry, long askedAt) {
        return askedAt - Math.min(entry.endedAt(), askedAt) < lag;
    }
}
