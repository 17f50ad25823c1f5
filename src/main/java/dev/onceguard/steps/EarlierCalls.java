package dev.onceguard.steps;

import static java.util.Objects.requireNonNull;

import dev.onceguard.Attempt;
import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.record.History;
import dev.onceguard.record.Schedule;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.StepMoves;
import dev.onceguard.run.Evidence;
import dev.onceguard.run.Trace;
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

    /** Returns null if the result cannot be read. The step's lookup or its key may then supply it. */
    Progress.@Nullable Result recall(Progress progress, Progress.Reached reached) {
        String name = reached.step().name();
        Answer kept = progress.keeper.load(entry(progress, reached).result());
        try {
            return new Progress.Result(values.recall(kept, reached.type()));
        } catch (IdempotencyException unreadable) {
            progress.keeper.confirm(record -> StepMoves.marked(record, name, StepEntry.Mark.RESULT_WANTED));
            values.misfit(kept, reached.type())
                    .ifPresent(member -> progress.troubled(History.Kind.RESULT_REFUSED, name, member));
            return null;
        }
    }

    private static StepEntry entry(Progress progress, Progress.Reached reached) {
        return requireNonNull(progress.keeper.view().entry(reached.step().name()));
    }

    /** Whether another call would only fetch the result. Writes that are known to have committed are never made again. */
    boolean isKeyed(Progress progress, Progress.Reached reached) {
        StepEntry entry = entry(progress, reached);
        return reached.rules().isKeyed(progress.keeper.view(), entry, progress.keeper.now())
                && !(reached.step().transactional() && entry.state() == StepEntry.State.DONE);
    }

    /** Returns null if the step may be called. A keyed one may, however late its provider's search is. */
    Progress.@Nullable Result findBeforeCall(
            Progress progress, Progress.Reached reached, Attempt attempt, Trace trace) {
        Runnable leave = trace.enter();
        try {
            long askedAt = progress.keeper.now();
            Progress.Result found = reached.rules().looksUp() ? ask(progress, reached, attempt) : null;
            if (found == null && !isKeyed(progress, reached)) {
                requireNoEffect(progress, reached, askedAt);
            }
            return found;
        } finally {
            leave.run();
        }
    }

    /** Returns null only if the step has had no effect. */
    Progress.@Nullable Result lookUp(Progress progress, Progress.Reached reached) {
        StepEntry entry = entry(progress, reached);
        long askedAt = progress.keeper.now();
        Progress.Result found = reached.rules().looksUp()
                ? ask(
                        progress,
                        reached,
                        new Attempt(entry.calls(), progress.keeper.view().derivedKey(entry.name())))
                : null;
        if (found == null) {
            requireNoEffect(progress, reached, askedAt);
        }
        return found;
    }

    /** Only the record's owner asks, and the key stays bound meanwhile. What the lookup does is no evidence of an effect. */
    private static Progress.@Nullable Result ask(Progress progress, Progress.Reached reached, Attempt attempt) {
        Runnable leave = Evidence.apart().enter();
        try {
            Optional<?> found = requireNonNull(
                    progress.call(() -> requireNonNull(reached.step().lookup()).find(attempt)));
            return found.isEmpty() ? null : new Progress.Result(reached.type() == Void.class ? null : found.get());
        } catch (Exception e) {
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            log.warn("A step stays in doubt, because its lookup threw "
                    + e.getClass().getName());
            progress.failed(History.Kind.FAILED, reached.step().name(), e);
            // The background asks again, so its client need not give up.
            throw new IdempotencyException(
                    progress.keeper.view().plan() != null ? RefusalCode.IN_PROGRESS : RefusalCode.OUTCOME_UNKNOWN);
        } finally {
            leave.run();
        }
    }

    /** Nothing was found, which proves something only of a step in doubt whose lookup started late enough. */
    @SuppressWarnings("FutureReturnValueIgnored") // The try's end carries the change.
    private static void requireNoEffect(Progress progress, Progress.Reached reached, long askedAt) {
        StepEntry entry = entry(progress, reached);
        if (!reached.rules().looksUp()) {
            throw progress.waitForPerson(entry);
        }
        if (entry.state() != StepEntry.State.BEGUN) {
            throw progress.waitForPerson();
        }
        if (reached.rules().isTooEarly(entry, askedAt)) {
            progress.keeper.note(Schedule::waiting, null);
            throw new IdempotencyException(RefusalCode.IN_PROGRESS);
        }
    }
}
