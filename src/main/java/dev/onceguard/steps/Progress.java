package dev.onceguard.steps;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.Step;
import dev.onceguard.record.Claim;
import dev.onceguard.record.History;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.OperationRecord.Phase;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.StepMoves;
import dev.onceguard.record.StepRules;
import dev.onceguard.run.Causes;
import dev.onceguard.run.Keeper;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Transactions;
import java.lang.reflect.Type;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** What one try has made of its steps so far. Its steps run one after the other, though not always on one thread. */
final class Progress {
    /**
     * A step that this try has come to.
     *
     * @param type that of its result, which is Void if it has none
     * @param transactions null unless it runs in a transaction
     */
    record Reached(
            Step<?> step,
            Type type,
            StepRules rules,
            @Nullable Transactions transactions,
            Callable<?> work) {}

    /** A step's result, which may be null. */
    record Result(@Nullable Object value) {}

    final Keeper keeper;
    final Policy policy;
    final Claim claim;
    final StepFailures failures = new StepFailures();

    /** Those of its steps and of the values that it remembers. */
    private final Set<String> names = ConcurrentHashMap.newKeySet();

    private final Map<String, Reached> reached = new ConcurrentHashMap<>();

    /** Of each step that has returned. Only one that has an undo keeps its value here. */
    private final Map<String, Result> results = new ConcurrentHashMap<>();

    private final List<StepEntry> unstored = new CopyOnWriteArrayList<>();

    /** The effects of earlier tries, from the first on that this one has not come to. */
    private final Deque<StepEntry> unreached;

    /** The same without those that a person has let it pass. */
    private final Deque<StepEntry> awaited = new ArrayDeque<>(0);

    private volatile @Nullable IdempotencyException stop;
    private volatile @Nullable IdempotencyException nestedRefusal;
    private volatile boolean needsPerson;
    private volatile boolean givenUp;
    private volatile boolean offPath;

    /** Whether the source of a value to remember is running. */
    volatile boolean remembering;

    Progress(Keeper keeper, Policy policy) {
        this.keeper = keeper;
        this.policy = policy;
        this.claim = keeper.claim();
        unreached = new ArrayDeque<>(keeper.view().effects());
        unreached.stream().filter(effect -> !effect.is(StepEntry.Mark.WAIVED)).forEach(awaited::add);
    }

    /** Returns false if this try has used that name before. */
    boolean reach(String name) {
        return names.add(name);
    }

    void reached(Reached step) {
        reached.put(step.step().name(), step);
        failures.expect(step.step());
    }

    @Nullable
    Reached step(String name) {
        return reached.get(name);
    }

    /** Calls a step, its lookup or its undo. */
    <T extends @Nullable Object> T call(Callable<T> code) throws Exception {
        try {
            return code.call();
        } catch (IdempotencyException refusal) {
            nestedRefusal = refusal;
            throw refusal;
        }
    }

    /** That of a guarded call which the application's code has made is a failure like any other. */
    boolean isOwnRefusal(Throwable thrown) {
        return thrown instanceof IdempotencyException && !thrown.equals(nestedRefusal);
    }

    /** Notes it for whoever is on call, unless it is this try's own refusal, or says that some work goes on or is pending. */
    void failed(History.Kind kind, String step, Throwable thrown) {
        if (!isOwnRefusal(thrown)
                && !Try.is(thrown, RefusalCode.IN_PROGRESS)
                && !Causes.include(thrown, policy.pendingFor())) {
            troubled(kind, step, Causes.root(thrown));
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The try's next write carries the change.
    void troubled(History.Kind kind, String step, String what) {
        long now = keeper.now();
        keeper.note(record -> History.troubled(record, kind, step, what, now), null);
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

    void remember(StepEntry value) {
        unstored.add(value);
    }

    /** Hands over the values that no write has carried yet. */
    List<StepEntry> remembered() {
        List<StepEntry> all = List.copyOf(unstored);
        unstored.clear();
        return all;
    }

    boolean hasReachedEveryEffect() {
        return hasReached(unreached);
    }

    private synchronized boolean hasReached(Deque<StepEntry> effects) {
        while (!effects.isEmpty() && names.contains(effects.element().name())) {
            effects.remove();
        }
        return effects.isEmpty();
    }

    /** Throws unless something new may happen. While an effect is unreached, that could be the same effect under another name. */
    void requirePath() {
        if (!hasReached(awaited)) {
            offPath = true;
            throw stop(waitForPerson());
        }
    }

    boolean isOffPath() {
        return offPath;
    }

    /** Whether the work runs only so that its undos can be found, and has come to the last of them. */
    boolean hasFoundItsUndos() {
        return keeper.view().phase() == Phase.UNDOING && hasReachedEveryEffect();
    }

    /** Returns the refusal to throw. The work cannot go on by catching it. */
    IdempotencyException stop(IdempotencyException refusal) {
        stop = refusal;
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

    /** The same, for a step that neither its lookup nor its key can settle any more. */
    @SuppressWarnings("FutureReturnValueIgnored") // The try's end carries the change.
    IdempotencyException waitForPerson(StepEntry step) {
        if (step.is(StepEntry.Mark.SETTLES_ITSELF) && keeper.view().isUnderWay()) {
            keeper.note(record -> StepMoves.unmarked(record, step.name(), StepEntry.Mark.SETTLES_ITSELF), null);
        }
        return waitForPerson();
    }

    /** As {@link #waitForPerson()}, for work that the background cannot even start. */
    IdempotencyException giveUp() {
        givenUp = true;
        return waitForPerson();
    }

    /** Work that is still going forward may yet be undone at its deadline, even if a step waits for a person. */
    boolean isStuck(OperationRecord record) {
        return givenUp || (needsPerson && record.phase() == Phase.UNDOING);
    }
}
