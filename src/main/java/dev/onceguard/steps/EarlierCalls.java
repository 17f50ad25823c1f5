package dev.onceguard.steps;

import static java.util.Objects.requireNonNull;

import dev.onceguard.Attempt;
import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.record.Schedule;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.StepMoves;
import dev.onceguard.run.Keeper;
import dev.onceguard.store.Answer;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** Finds the result of a step that was called before: in the record, or by the step's lookup. */
@CommonsLog
@RequiredArgsConstructor
public final class EarlierCalls {
    private final StoredValues values;

    /** Returns null if the result cannot be read and the step has a lookup, which may supply it. */
    Progress.@Nullable Result recall(Progress progress, Progress.Reached reached) {
        String name = reached.step().name();
        Answer kept = progress.keeper.load(
                requireNonNull(progress.keeper.view().entry(name)).result());
        try {
            return new Progress.Result(values.recall(kept, reached.type()));
        } catch (IdempotencyException unreadable) {
            progress.keeper.confirm(record -> StepMoves.marked(record, name, StepEntry.Mark.RESULT_WANTED));
            if (!reached.rules().looksUp()) {
                throw progress.waitForPerson();
            }
            return null;
        }
    }

    /** Returns null only if the step has had no effect. Only the record's owner asks, and the key stays bound meanwhile. */
    @SuppressWarnings("FutureReturnValueIgnored") // The try's end carries the change.
    Progress.@Nullable Result lookUp(Progress progress, Progress.Reached reached, Attempt attempt) {
        Keeper keeper = progress.keeper;
        StepEntry entry = requireNonNull(keeper.view().entry(reached.step().name()));
        long askedAt = keeper.now();
        Optional<?> found;
        try {
            found = requireNonNull(requireNonNull(reached.step().lookup()).find(attempt));
        } catch (Exception e) {
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            log.warn("A step stays in doubt, because its lookup threw "
                    + e.getClass().getName());
            // The background asks again, so its client need not give up.
            throw new IdempotencyException(
                    keeper.view().plan() != null ? RefusalCode.IN_PROGRESS : RefusalCode.OUTCOME_UNKNOWN);
        }
        if (found.isPresent()) {
            return new Progress.Result(reached.type() == Void.class ? null : found.get());
        }
        if (entry.state() != StepEntry.State.BEGUN) {
            throw progress.waitForPerson();
        }
        if (reached.rules().isTooEarly(entry, askedAt)) {
            keeper.note(Schedule::waiting, null);
            throw new IdempotencyException(RefusalCode.IN_PROGRESS);
        }
        return null;
    }
}
