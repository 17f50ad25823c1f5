package dev.onceguard.steps;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.Step;
import dev.onceguard.record.Claim;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.StepRules;
import dev.onceguard.run.Keeper;
import dev.onceguard.run.Policy;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** What one try has made of its steps so far. Its steps run one after the other, though not always on one thread. */
@RequiredArgsConstructor
final class Progress {
    /**
     * A step that this try has come to.
     *
     * @param type that of its result, which is Void if it has none
     */
    record Reached(Step<?> step, Type type, StepRules rules) {}

    /** A step's result, which may be null. */
    record Result(@Nullable Object value) {}

    final Keeper keeper;
    final Policy policy;
    final Claim claim;

    private final Map<String, Reached> reached = new ConcurrentHashMap<>();

    /** Of each step that has returned. Only one that has an undo keeps its value here. */
    private final Map<String, Result> results = new ConcurrentHashMap<>();

    private final List<String> failed = new CopyOnWriteArrayList<>();
    private volatile @Nullable IdempotencyException stop;
    private volatile boolean needsPerson;
    private volatile boolean givenUp;
    /** While it is being undone, the effects from the first on that it has not come to. */
    private volatile @Nullable Deque<StepEntry> unreached;

    /** Returns null if this try has reached a step of that name before. */
    @Nullable
    Reached reach(Step<?> step, Type type) {
        Reached next = new Reached(
                step, type, StepRules.of(step, type != Void.class, policy.undoes() ? claim.lease() : Duration.ZERO));
        return reached.putIfAbsent(step.name(), next) == null ? next : null;
    }

    @Nullable
    Reached reached(String step) {
        return reached.get(step);
    }

    /** Whether the work knows of the step's effect, or at least that it may have one. */
    boolean wentThrough(StepEntry entry) {
        return entry.state() == StepEntry.State.DONE
                ? results.containsKey(entry.name())
                : reached.containsKey(entry.name());
    }

    void returned(Step<?> step, @Nullable Object value) {
        results.put(step.name(), new Result(step.undo() == null ? null : value));
    }

    @Nullable
    Result result(String step) {
        return results.get(step);
    }

    /** Whether the work runs only so that its undos can be found, and has come to the last of them. */
    boolean hasFoundItsUndos() {
        OperationRecord record = keeper.view();
        if (record.phase() != OperationRecord.Phase.UNDOING) {
            return false;
        }
        Deque<StepEntry> left = unreached == null ? new ArrayDeque<>(record.effects()) : unreached;
        unreached = left;
        while (!left.isEmpty() && reached.containsKey(left.element().name())) {
            left.remove();
        }
        return left.isEmpty();
    }

    /** Whether every try must take the same path, so that an undo finds what the work did. */
    private boolean keepsToItsPath() {
        return policy.undoes() || keeper.view().phase() != OperationRecord.Phase.FORWARD;
    }

    void threw(String step) {
        if (keepsToItsPath()) {
            failed.add(step);
        }
    }

    /** The steps whose failures the work has caught, as it begins another. */
    List<String> passed() {
        List<String> all = List.copyOf(failed);
        failed.clear();
        return all;
    }

    /** Returns the refusal to throw. Work that must keep to its path cannot go on by catching it. */
    IdempotencyException stop(IdempotencyException refusal) {
        if (keepsToItsPath()) {
            stop = refusal;
        }
        return refusal;
    }

    /** Throws unless the work may take another step. */
    void requireNeed() {
        requireGoing();
        if (keeper.isLost() || hasFoundItsUndos()) {
            throw stop(new IdempotencyException(RefusalCode.IN_PROGRESS));
        }
    }

    boolean isStopped() {
        return stop != null;
    }

    void requireGoing() {
        IdempotencyException refusal = stop;
        if (refusal != null) {
            throw refusal;
        }
    }

    /** Returns the refusal to throw. */
    IdempotencyException waitForPerson() {
        needsPerson = true;
        return new IdempotencyException(RefusalCode.OUTCOME_UNKNOWN);
    }

    /** As {@link #waitForPerson}, for work that the background cannot even start. */
    IdempotencyException giveUp() {
        givenUp = true;
        return waitForPerson();
    }

    /** Work that is still going forward may yet be undone at its deadline, even if a step waits for a person. */
    boolean isStuck(OperationRecord record) {
        return givenUp || (needsPerson && record.phase() == OperationRecord.Phase.UNDOING);
    }
}
