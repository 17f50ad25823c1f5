package dev.onceguard.run;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.Attempt;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.record.Claim;
import dev.onceguard.store.Answer;
import dev.onceguard.store.TransactionalStore;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;

/** A run's own record of format 1. */
@CommonsLog
@RequiredArgsConstructor
public final class PlainRecord implements RunRecord {
    private final StoreClient store;
    private final Sealing sealing;
    private final Claim claim;
    private final int number;

    @Override
    public Attempt attempt() {
        return new Attempt(number, claim.submission().derivedKey());
    }

    /** That of a try which it took over. */
    @Override
    public boolean mayHoldEffect() {
        return number > 1;
    }

    @Override
    public void hold(CompletableFuture<?> until, BufferBudget.Account account) {
        store.keepAlive(claim, until, account);
    }

    @Override
    public boolean completeInTransaction(TransactionalStore database, Answer answer) {
        return database.completeInTransaction(claim, sealing.seal(claim.submission(), answer));
    }

    /** As {@link StoreClient#done}. */
    public CompletableFuture<?> complete(Answer answer, Consumer<Boolean> applied) {
        return store.done(claim, sealing.seal(claim.submission(), answer), applied);
    }

    @Override
    public CompletableFuture<?> end(Ending ending) {
        if (ending.committed()) {
            return completedFuture(true);
        }
        if (ending.verdict() == Verdict.DONE) {
            return complete(ending.answer().stored(), applied -> {});
        }
        if (ending.verdict() == Verdict.RELEASED) {
            return store.release(claim);
        }
        log.warn("The attempt " + claim.owner() + " of " + claim.submission().type()
                + " ended in doubt, and must be settled within its retention");
        return store.doubt(claim);
    }
}
