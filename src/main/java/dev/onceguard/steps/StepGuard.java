package dev.onceguard.steps;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.Step;
import dev.onceguard.record.StepRules;
import dev.onceguard.run.CurrentWork;
import dev.onceguard.run.Misuse;
import dev.onceguard.run.PlainTransactions;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Run;
import dev.onceguard.run.Trace;
import dev.onceguard.run.Transactions;
import java.lang.reflect.Type;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CountedCompleter;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;

/** Finds the operation that is running on this thread, and refuses a step that its record could not keep truthfully. */
@RequiredArgsConstructor
public final class StepGuard {
    /** From a step up to its work's start. Frames are fetched in batches, and a second one is twice as large. */
    private static final int USUAL_DEPTH = 24;

    private static final StackWalker STACK =
            StackWalker.getInstance(Set.of(StackWalker.Option.RETAIN_CLASS_REFERENCE), USUAL_DEPTH);

    private final StepRunner runner;
    private final Memory memory;
    private final Transactions transactions;
    private final PlainTransactions plain;
    private final StoredValues values;

    /** The type is that of the work's result, which is Void if it has none. */
    public @Nullable Object execute(Step<?> step, Type type, Callable<?> work) throws Throwable {
        Run operation = CurrentWork.run();
        if (operation == null) {
            require(
                    step.declineFor().isEmpty(),
                    step.name(),
                    "has withDeclineFor, and a call with no key has no record from which to undo. Remove required = false");
            return step.transactional() ? plain.within(() -> unguarded(type, work)) : unguarded(type, work);
        }
        Progress progress = admit(operation, step.name());
        Transactions own = step.transactional() ? transactions.ofSteps() : null;
        Progress.Reached reached = new Progress.Reached(
                step, type, StepRules.of(step, type != Void.class, own != null && own.commitsRecords()), own, work);
        progress.reached(reached);
        Object result;
        try {
            result = runner.run(progress, reached);
            progress.returned(step, result);
        } catch (Throwable e) {
            operation.evidence().innerWorkThrew(e);
            throw e;
        }
        // The code after the last effect may have effects of its own, so work that runs only to find its undos stops
        // here.
        if (progress.hasFoundItsUndos()) {
            throw progress.stop(new IdempotencyException(RefusalCode.IN_PROGRESS));
        }
        return result;
    }

    public @Nullable Object remember(String name, Type type, Callable<?> source) throws Throwable {
        Run operation = CurrentWork.run();
        if (operation == null) {
            return source.call();
        }
        Progress progress = admit(operation, name);
        try {
            return memory.remember(progress, name, type, source);
        } catch (Throwable e) {
            operation.evidence().innerWorkThrew(e);
            throw e;
        }
    }

    private Progress admit(Run operation, String name) {
        Policy outer = operation.policy();
        require(!outer.isStep(), name, "is inside another step. Run them one after the other");
        require(!outer.debounce(), name, "is under debounce, which has no key to remember it by. Use a key or a token");
        require(
                !transactions.isOpen(),
                name,
                "is inside an open transaction, whose rollback would undo writes that a step has recorded as done."
                        + " Remove @Transactional or transactional from the work, and use withTransactional on the step that writes");
        require(
                !isInParallelTask(),
                name,
                "is in a parallel stream, whose other threads cannot run steps. Use a plain loop");
        Progress progress = ((SteppedRecord) operation.record()).progress();
        require(
                !progress.remembering,
                name,
                "is inside remember, whose source must have no effect. Run them one after the other");
        progress.requireNeed();
        require(
                progress.reach(name),
                name,
                "has the name of an earlier one in this run. If it is another effect, add that effect's id to the name. If it is another try of the same effect, retry inside the step: a new name would repeat the effect");
        return progress;
    }

    /** A parallel stream gives some of its items to the work's own thread. Those would have their effects before the rest failed. */
    private static boolean isInParallelTask() {
        return STACK.walk(frames -> frames.map(StackWalker.StackFrame::getDeclaringClass)
                .takeWhile(type -> type != Performer.class)
                .anyMatch(type -> type == CountedCompleter.class));
    }

    @SneakyThrows
    private @Nullable Object unguarded(Type type, Callable<?> work) {
        try (StepCall call = new StepCall(values, type, work)) {
            return CurrentWork.unguarded(call, Trace.NONE);
        }
    }

    private static void require(boolean condition, String step, String problemAndCure) {
        Misuse.unless(condition, () -> "The step \"" + step + "\" " + problemAndCure + ".");
    }
}
