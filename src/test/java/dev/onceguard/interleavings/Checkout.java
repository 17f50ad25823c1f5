package dev.onceguard.interleavings;

import dev.onceguard.IdempotencyException;
import dev.onceguard.OnCrash;
import dev.onceguard.RefusalCode;
import dev.onceguard.Step;
import dev.onceguard.StepFailedException;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.run.CurrentWork;
import dev.onceguard.run.Resumable;
import dev.onceguard.run.Run;
import dev.onceguard.run.WorkEnd;
import dev.onceguard.run.WorkMethod;
import dev.onceguard.steps.Finishable;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Store;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One call of the guarded work, which charges and then orders. Its answer names its effects. */
final class Checkout implements Finishable.Call {
    static final String TYPE = "checkout";

    final Instance at;
    final String name;
    private final boolean inBackground;
    private final Design design;
    private final Provider provider;

    /** Null unless the work has started. */
    @Nullable
    Run run;

    Checkout(Instance at, String name, boolean inBackground) {
        this.at = at;
        this.name = name;
        this.inBackground = inBackground;
        this.design = at.history.design;
        this.provider = at.history.provider;
    }

    @Override
    public Object proceed() throws Throwable {
        if (at.suffers(Instance.Fault.FAILED_START)) {
            at.history.scheduler.note(name + " fails before its first effect");
            throw new Provider.Down();
        }
        if (design.kind() == Design.Kind.PLAIN) {
            return provider.call(this, "charge", CurrentWork.attempt().derivedKey());
        }
        String charge = charge();
        if (design.confirms() && design.kind() == Design.Kind.FINISH_WITHIN) {
            at.engine.steps.remember("paid", String.class, provider::requireConfirmed);
        }
        return charge + " " + step("order", design.looksUpOrder(), design.undoesOrder());
    }

    boolean isUndoing() {
        return at.engine
                        .records
                        .open(
                                History.ORDER.id(),
                                at.history
                                        .rows
                                        .read(History.ORDER.id(), Store.WHOLE)
                                        .join(),
                                0)
                        .join()
                        .record()
                        .phase()
                == OperationRecord.Phase.UNDOING;
    }

    private String charge() throws Throwable {
        try {
            return step("charge", true, true);
        } catch (Provider.Declined | Provider.TimedOut | StepFailedException | IdempotencyException e) {
            if (!design.fallsBack()
                    || (e instanceof IdempotencyException refusal && refusal.code() != RefusalCode.OUTCOME_UNKNOWN)) {
                throw e;
            }
            return step("charge-elsewhere", true, true);
        }
    }

    private String step(String id, boolean looksUp, boolean undoes) throws Throwable {
        Step<String> step = design.declines()
                ? Step.of(id, String.class).withDeclineFor(List.of(Provider.Declined.class))
                : Step.of(id, String.class).withRetryFor(List.of(Provider.Declined.class));
        if (provider.takesKeys(id)) {
            step = step.withOnCrash(OnCrash.RERUN);
        } else if (looksUp) {
            step = step.withLookup(
                    attempt -> provider.lookUp(this, id, attempt.derivedKey()), Duration.ofMillis(Provider.LAG));
        }
        if (undoes) {
            step = step.withUndo((effect, attempt) -> provider.undo(this, effect));
        }
        return String.valueOf(at.engine.steps.execute(
                step,
                String.class,
                () -> provider.call(this, id, CurrentWork.attempt().derivedKey())));
    }

    @Override
    public @Nullable Resumable resumable() {
        return design.kind() == Design.Kind.FINISH_WITHIN
                ? new Resumable(inBackground ? Answer.NONE : Instance.answer("cart"), stored -> true, result -> 200)
                : null;
    }

    @Override
    public void starting(Run started) {
        run = started;
    }

    @Override
    public @Nullable Object returned(Run ended, @Nullable Object result) {
        if (!inBackground) {
            at.history.promises.mayHaveEndedForClient();
        }
        ended.workReturned(() -> false);
        ended.answered(200, () -> inBackground && design.isHandler() ? Answer.NONE : Instance.answer(result));
        ended.end();
        return result;
    }

    @Override
    public void threw(Run ended) {
        if (!inBackground && ended.workEnd() == WorkEnd.THREW) {
            at.history.promises.mayHaveEndedForClient();
        }
        ended.end();
    }

    @Override
    public Object replay(Answer first) {
        return at.recall(first, String.class);
    }

    @Override
    public @Nullable WorkMethod method() {
        return null;
    }

    @Override
    public BufferBudget.Account account() {
        return at.openAccount();
    }

    @Override
    public void close() {}
}
