package dev.onceguard.steps;

import dev.onceguard.IdempotencyException;
import dev.onceguard.Step;
import dev.onceguard.StepFailedException;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.OperationRecord.Phase;
import dev.onceguard.record.StepEntry;
import dev.onceguard.run.Evidence;
import dev.onceguard.run.Misuse;
import dev.onceguard.store.Answer;
import java.lang.reflect.Type;
import java.util.concurrent.Callable;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Gives each try the values that earlier tries have remembered. */
@RequiredArgsConstructor
public final class Memory {
    private final StoredValues values;

    @Nullable
    Object remember(Progress progress, String name, Type type, Callable<?> source) throws Exception {
        OperationRecord record = progress.keeper.view();
        StepEntry entry = record.entry(name);
        if (entry != null && entry.is(StepEntry.Mark.PASSED)) {
            progress.failures.sourceThrew(name);
            throw new StepFailedException(name);
        }
        Progress.Result known = entry == null ? null : recall(progress, entry, type);
        if (known != null) {
            progress.returned(Step.of(name), null);
            return known.value();
        }
        // To an earlier version of the work this name was a step, and only a person knows what became of its effect.
        if (record.phase() != Phase.FORWARD || (entry != null && entry.mayHaveEffect())) {
            throw progress.stop(progress.waitForPerson());
        }
        progress.requirePath();
        Object value;
        try {
            value = ask(progress, source);
        } catch (Exception e) {
            // If the work goes on without it, so must every later try.
            progress.remember(StepEntry.remembered(name, Answer.NONE, progress.keeper.now())
                    .marked(StepEntry.Mark.PASSED));
            progress.failures.sourceThrew(name);
            throw e;
        }
        try (BufferBudget.Account account = values.openAccount()) {
            Answer kept = values.keep(value, type, account);
            Misuse.unless(
                    kept.isPresent(),
                    () -> "The value \"" + name
                            + "\" cannot be remembered, since it is too large or does not come back whole from JSON."
                            + " The log says where. Give remember a record of plain values.");
            progress.remember(StepEntry.remembered(name, kept, progress.keeper.now()));
        }
        return value;
    }

    /** Returns null if it holds no value that can be read. */
    private Progress.@Nullable Result recall(Progress progress, StepEntry entry, Type type) {
        if (!entry.result().isPresent()) {
            return null;
        }
        Answer kept;
        try {
            kept = progress.keeper.load(entry.result());
        } catch (IdempotencyException storeFailed) {
            throw progress.stop(storeFailed);
        }
        try {
            return new Progress.Result(values.recall(kept, type));
        } catch (IdempotencyException unreadable) {
            return null;
        }
    }

    /** Neither a commit nor a timeout in it is evidence of an effect. */
    private static @Nullable Object ask(Progress progress, Callable<?> source) throws Exception {
        Runnable leave = Evidence.apart().enter();
        progress.remembering = true;
        try {
            return source.call();
        } finally {
            progress.remembering = false;
            leave.run();
        }
    }
}
