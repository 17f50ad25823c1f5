package dev.onceguard.steps;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.Attempt;
import dev.onceguard.IdempotencyException;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.StepEntry;
import dev.onceguard.record.StepMoves;
import dev.onceguard.record.Undoing;
import dev.onceguard.run.Keeper;
import dev.onceguard.run.RunRecord;
import dev.onceguard.run.Verdict;
import dev.onceguard.store.Answer;
import dev.onceguard.store.TransactionalStore;
import java.util.concurrent.CompletableFuture;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** What one run of an undo writes, which is its step's entry in the record. Only the undo's own thread uses it. */
@RequiredArgsConstructor
final class UndoRecord implements RunRecord {
    private final Keeper keeper;
    private final String step;
    private @Nullable Runnable ifCommitted;

    @Override
    public Attempt attempt() {
        return new Attempt(keeper.view().tries(), keeper.view().derivedKeyOfUndo(step));
    }

    /** For an undo that relies on its transaction, where that cannot hold its entry. After a crash it must not run again. */
    @SuppressWarnings("FutureReturnValueIgnored") // The try's end carries the change.
    void begin() {
        try {
            keeper.confirm(record -> StepMoves.marked(record, step, StepEntry.Mark.UNDO_BEGUN));
        } catch (IdempotencyException unconfirmed) {
            keeper.note(this::withoutEffect, null);
            throw unconfirmed;
        }
    }

    private OperationRecord withoutEffect(OperationRecord record) {
        return StepMoves.unmarked(record, step, StepEntry.Mark.UNDO_BEGUN);
    }

    @Override
    public boolean completeInTransaction(TransactionalStore store, Answer answer) {
        ifCommitted = keeper.writeInTransaction(store, record -> Undoing.undone(record, step));
        return ifCommitted != null;
    }

    /** One that has failed is tried again, unless it has begun so and its commit is in doubt. */
    @Override
    public CompletableFuture<?> end(Ending ending) {
        if (ending.committed()) {
            requireNonNull(ifCommitted).run();
        } else if (ending.verdict() == Verdict.DONE) {
            return keeper.note(record -> Undoing.undone(record, step), null);
        } else if (ending.verdict() == Verdict.RELEASED) {
            return keeper.note(this::withoutEffect, null);
        }
        return completedFuture(true);
    }
}
