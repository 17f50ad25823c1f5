package dev.onceguard.run;

import dev.onceguard.Attempt;
import dev.onceguard.IdempotencyException;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.record.Forwarded;
import dev.onceguard.store.Answer;
import dev.onceguard.store.TransactionalStore;
import java.util.concurrent.CompletableFuture;
import lombok.With;
import org.jspecify.annotations.Nullable;

/** Where a run's end is kept: in its operation's record, or in one entry of that. */
public interface RunRecord {
    /**
     * How a run has ended.
     *
     * @param committed whether a transaction has stored that already
     * @param leftEffect whether work that failed may have left an effect outside its steps
     * @param answer what the client got
     * @param thrown what the work threw, if it did
     * @param forwarded what a gateway has sent, and what its backend did
     */
    record Ending(
            Verdict verdict,
            boolean committed,
            boolean leftEffect,
            WorkEnd work,
            @With ClientAnswer answer,
            @Nullable Throwable thrown,
            @Nullable Forwarded forwarded) {
        /** Whether it waits for someone else, and a later try may go on. */
        public boolean isPending() {
            return work == WorkEnd.PENDING && verdict == Verdict.RELEASED;
        }
    }

    Attempt attempt();

    /** Keeps the run's claim alive until the stage is complete. A step has none: its operation's lease covers it. */
    default void hold(CompletableFuture<?> until, BufferBudget.Account account) {}

    /** Does the work, and whatever must follow it while the lease is held. */
    default @Nullable Object perform(GuardedCall call) throws Throwable {
        return call.proceed();
    }

    /** Makes the run done as part of this thread's transaction. Returns false if that must roll back. */
    default boolean completeInTransaction(TransactionalStore store, Answer answer) {
        return false;
    }

    /** Whether the store, seen from outside any transaction, still holds what this run last wrote. False if it cannot tell. */
    default boolean isUnchanged() {
        return false;
    }

    /** Completes once the store has the verdict, or will be sent it until it has. */
    CompletableFuture<?> end(Ending ending);

    /** Whether a run that was released may leave an effect that only its record knows of. */
    default boolean mayHoldEffect() {
        return true;
    }

    /** Whether a backend has called the operation pending, so that only the backend can say what has become of it. */
    default boolean followsPending() {
        return false;
    }

    /** What the client gets in place of the work's own answer, once the run has ended. Null if that answer stands. */
    default @Nullable IdempotencyException refusal() {
        return null;
    }
}
