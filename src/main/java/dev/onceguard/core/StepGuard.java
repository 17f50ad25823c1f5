package dev.onceguard.core;

import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Makes a step a run of its own, named after the operation that is running on this thread and bound to its request. */
@RequiredArgsConstructor
public final class StepGuard {
    private final Guard guard;
    private final Transactions transactions;
    private final PlainTransactions plain;

    public @Nullable Object execute(Step<?> step, GuardedCall call) throws Throwable {
        Run operation = CurrentWork.run();
        if (operation == null) {
            return step.transactional() ? plain.within(() -> unguarded(call)) : unguarded(call);
        }
        Policy outer = operation.policy();
        require(outer.step() == null, step, "is inside another step. Run them one after the other");
        require(!outer.debounce(), step, "is under debounce, which has no key to remember it by. Use a key or a token");
        require(
                !transactions.isOpen(),
                step,
                "is inside an open transaction, whose rollback would undo writes that a step has recorded as done."
                        + " Remove @Transactional or transactional from the work, and use withTransactional on the step that writes");
        require(
                operation.nameStep(step.name()),
                step,
                "has the name of an earlier one in this run. If it is another effect, add that effect's id to the name. If it is another try of the same effect, retry inside the step: a new name would repeat the effect");

        Policy policy = Policy.of(outer.type())
                .keySource(Policy.KeySource.COMPUTED)
                .retention(outer.retention())
                .transactional(step.transactional())
                .step(new Policy.StepRules(step.retryFor(), step.lookup() != null || step.onCrash() == OnCrash.RERUN))
                .build();
        guard.check(policy, null);
        try {
            return guard.execute(policy, operation.claim().submission().step(step.name()), call);
        } catch (Throwable e) {
            operation.stepThrew(e);
            throw e;
        }
    }

    @SneakyThrows
    private static @Nullable Object unguarded(GuardedCall call) {
        return CurrentWork.unguarded(call, Trace.NONE);
    }

    private static void require(boolean condition, Step<?> step, String problemAndCure) {
        Assert.state(condition, () -> "The step \"" + step.name() + "\" " + problemAndCure + ".");
    }
}
