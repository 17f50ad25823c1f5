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
        String name, Set<StepEntry.Mark> marks, boolean looksUp, long lag, boolean reruns, boolean transactional) {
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

    public static StepRules of(Step<?> step, boolean hasResult, Duration defaultLag) {
        boolean looksUp = step.lookup() != null;
        boolean reruns = step.onCrash() == OnCrash.RERUN;
        Set<StepEntry.Mark> marks = EnumSet.noneOf(StepEntry.Mark.class);
        if (hasResult) {
            marks.add(StepEntry.Mark.HAS_RESULT);
        }
        if (step.undo() != null) {
            marks.add(StepEntry.Mark.HAS_UNDO);
        }
        if (looksUp || reruns) {
            marks.add(StepEntry.Mark.SETTLES_ITSELF);
        }
        return new StepRules(
                step.name(),
                marks,
                looksUp,
                requireNonNullElse(step.lag(), defaultLag).toMillis(),
                reruns,
                step.transactional());
    }

    public Course course(OperationRecord record, long now) {
        StepEntry entry = record.entry(name);
        if (entry != null && entry.is(StepEntry.Mark.PASSED)) {
            return Course.FAIL;
        }
        if (record.phase() != OperationRecord.Phase.FORWARD) {
            return entry == null
                    ? Course.STOP
                    : entry.state() == StepEntry.State.BEGUN || entry.state() == StepEntry.State.FAILED
                            ? Course.FAIL
                            : Course.REPLAY;
        }
        if (entry == null || entry.state() == StepEntry.State.FAILED) {
            return Course.CALL;
        }
        if (entry.state() != StepEntry.State.BEGUN) {
            return Course.REPLAY;
        }
        if (looksUp) {
            return Course.LOOK_UP;
        }
        // A provider need not keep a key for longer than the retention.
        return reruns && now - entry.beganAt() < record.retention() ? Course.CALL : Course.HOLD;
    }

    /** Whether a lookup that started then is too early for its silence to mean anything. */
    public boolean isTooEarly(StepEntry entry, long askedAt) {
        return askedAt - Math.min(entry.endedAt(), askedAt) < lag;
    }
}
