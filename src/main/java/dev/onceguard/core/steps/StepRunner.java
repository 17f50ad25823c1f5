package dev.onceguard.core.steps;

import static java.util.Objects.requireNonNull;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.Step;
import dev.onceguard.core.CurrentWork;
import dev.onceguard.core.Guard;
import dev.onceguard.core.GuardEvents;
import dev.onceguard.core.Policy;
import dev.onceguard.core.Run;
import dev.onceguard.core.StoreClient;
import dev.onceguard.core.Trace;
import dev.onceguard.core.journal.StepEntry;
import dev.onceguard.core.journal.StepMoves;
import dev.onceguard.core.journal.StepRules;
import dev.onceguard.core.journal.store.JournalKeeper;
import dev.onceguard.core.journal.store.JournalStore;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Claim;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** Takes one step through its journal: it is replayed, looked up, called or refused. */
@CommonsLog
@RequiredArgsConstructor
public final class StepRunner {
    private final Guard guard;
    private final JournalStore journals;
    private final OldSteps oldSteps;
    private final StoredValues values;
    private final GuardEvents events;

    /** The type is that of the work's result, which is Void if it has none. */
    @Nullable
    Object run(Run operation, JournalKeeper keeper, Step<?> step, Type type, Callable<?> work) throws Throwable {
        Policy policy = policy(operation, step, step.transactional());
        guard.check(policy, null);
        Claim claim = operation.claim().forStep(step.name());
        StepRules rules = StepRules.of(step, type != Void.class, Duration.ZERO);
        Trace trace = events.trace(policy, claim.submission());
        StepRules.Course course;
        StepRecord record;
        try {
            if (keeper.isLost()) {
                throw new IdempotencyException(RefusalCode.IN_PROGRESS);
            }
            oldSteps.adopt(keeper, claim, rules);
            course = rules.course(keeper.view(), keeper.now());
            record = new StepRecord(keeper, rules);
            if (course == StepRules.Course.HOLD) {
                throw new IdempotencyException(RefusalCode.OUTCOME_UNKNOWN);
            }
            if (course == StepRules.Course.REPLAY) {
                Recalled recalled = recall(keeper, step, type);
                if (recalled != null) {
                    events.count(policy, "replayed");
                    trace.end("replayed");
                    return recalled.value();
                }
            } else if (step.transactional()) {
                // Now, while the step holds no connection.
                record.begin();
            }
        } catch (Throwable e) {
            events.notRun(claim.submission(), trace, e);
            throw e;
        }
        try (StepCall call = new StepCall(values, type, () -> {
            Optional<?> found = course == StepRules.Course.CALL ? Optional.empty() : lookUp(keeper, step, rules);
            if (found.isPresent()) {
                return type == Void.class ? null : found.get();
            }
            record.begin();
            return work.call();
        })) {
            return guard.perform(
                    course == StepRules.Course.REPLAY ? policy(operation, step, false) : policy,
                    claim,
                    record,
                    call,
                    trace);
        }
    }

    private static Policy policy(Run operation, Step<?> step, boolean transactional) {
        return Policy.of(operation.policy().type())
                .keySource(Policy.KeySource.COMPUTED)
                .retention(operation.policy().retention())
                .transactional(transactional)
                .retryFor(step.retryFor())
                .build();
    }

    private record Recalled(@Nullable Object value) {}

    /** Returns null if the result cannot be read and the step has a lookup, which may supply it. */
    private @Nullable Recalled recall(JournalKeeper keeper, Step<?> step, Type type) {
        Answer kept = StoreClient.await(
                journals.load(requireNonNull(keeper.view().entry(step.name())).result()));
        try {
            return new Recalled(values.recall(kept, type));
        } catch (IdempotencyException unreadable) {
            keeper.confirm(journal -> StepMoves.marked(journal, step.name(), StepEntry.Mark.RESULT_WANTED));
            if (step.lookup() == null) {
                throw new IdempotencyException(RefusalCode.OUTCOME_UNKNOWN);
            }
            return null;
        }
    }

    /** It is empty only if the step may be called. Only the journal's owner asks, and the key stays bound meanwhile. */
    private static Optional<?> lookUp(JournalKeeper keeper, Step<?> step, StepRules rules) {
        StepEntry entry = requireNonNull(keeper.view().entry(step.name()));
        long askedAt = keeper.now();
        Optional<?> found;
        try {
            found = requireNonNull(requireNonNull(step.lookup()).find(CurrentWork.attempt()));
        } catch (Exception e) {
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            log.warn("A step stays in doubt, because its lookup threw "
                    + e.getClass().getName());
            throw new IdempotencyException(RefusalCode.OUTCOME_UNKNOWN);
        }
        if (found.isEmpty() && entry.state() == StepEntry.State.DONE) {
            throw new IdempotencyException(RefusalCode.OUTCOME_UNKNOWN);
        }
        if (found.isEmpty() && rules.tooEarlyBy(entry, askedAt) > 0) {
            throw new IdempotencyException(RefusalCode.IN_PROGRESS);
        }
        return found;
    }
}
