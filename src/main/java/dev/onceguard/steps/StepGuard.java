package dev.onceguard.steps;

import static java.util.Objects.requireNonNull;

import dev.onceguard.Step;
import dev.onceguard.run.CurrentWork;
import dev.onceguard.run.PlainTransactions;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Run;
import dev.onceguard.run.Trace;
import dev.onceguard.run.Transactions;
import java.lang.reflect.Type;
import java.util.concurrent.Callable;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Finds the operation that is running on this thread, and refuses a step that its record could not keep truthfully. */
@RequiredArgsConstructor
public final class StepGuard {
    private final StepRunner runner;
    private final Transactions transactions;
    private final PlainTransactions plain;
    private final StoredValues values;

    /** The type is that of the work's result, which is Void if it has none. */
    public @Nullable Object execute(Step<?> step, Type type, Callable<?> work) throws Throwable {
        Run operation = CurrentWork.run();
        if (operation == null) {
            return step.transactional() ? plain.within(() -> unguarded(type, work)) : unguarded(type, work);
        }
        Policy outer = operation.policy();
        require(!outer.isStep(), step, "is inside another step. Run them one after the other");
        require(!outer.debounce(), step, "is under debounce, which has no key to remember it by. Use a key or a token");
        require(
                !transactions.isOpen(),
                step,
                "is inside an open transaction, whose rollback would undo writes that a step has recorded as done."
                        + " Remove @Transactional or transactional from the work, and use withTransactional on the step that writes");
        Progress progress = ((SteppedRecord) operation.record()).progress();
        progress.requireNeed();
        Progress.Reached reached = progress.reach(step, type);
        require(
                reached != null,
                step,
                "has the name of an earlier one in this run. If it is another effect, add that effect's id to the name. If it is another try of the same effect, retry inside the step: a new name would repeat the effect");
        try {
            Object result = runner.run(progress, requireNonNull(reached), work);
            progress.returned(step, result);
            return result;
        } catch (Throwable e) {
            operation.evidence().innerWorkThrew(e);
            throw e;
        }
    }

    @SneakyThrows
    private @Nullable Object unguarded(Type type, Callable<?> work) {
        try (StepCall call = new StepCall(values, type, work)) {
            return CurrentWork.unguarded(call, Trace.NONE);
        }
    }

    private static void require(boolean condition, Step<?> step, String problemAndCure) {
        Assert.state(condition, () -> "The step \"" + step.name() + "\" " + problemAndCure + ".");
    }
}
