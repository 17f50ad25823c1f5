package dev.onceguard.core;

import dev.onceguard.Attempt;
import dev.onceguard.core.budget.BufferBudget;
import dev.onceguard.store.Answer;
import dev.onceguard.store.TransactionalStore;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Where a run's end is kept: in a record of its own, in its operation's journal, or in one entry of that. */
public interface RunRecord {
    /**
     * How a run has ended.
     *
     * @param committed whether a transaction has stored that already
     * @param answer what the client got
     * @param thrown what the work threw, if it did
     */
    record Ending(
            Verdict verdict,
            boolean committed,
            ClientAnswer answer,
            @Nullable Throwable thrown) {}

    Attempt attempt();

    /** Keeps the run's claim alive until the stage is complete. */
    void hold(CompletableFuture<?> until, BufferBudget.Account account);

    /** Makes the run done as part of this thread's transaction. Returns false if that must roll back. */
    boolean completeInTransaction(TransactionalStore store, Answer answer);

    /** Completes once the store has the verdict, or will be sent it until it has. */
    CompletableFuture<?> end(Ending ending);
}
