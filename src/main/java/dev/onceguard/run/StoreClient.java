package dev.onceguard.run;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.record.Claim;
import dev.onceguard.store.Answer;
import dev.onceguard.store.ClaimResult;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordView;
import dev.onceguard.store.Stages;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.TimedStore;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/**
 * How runs and tokens reach the store. It turns an outage into a refusal, keeps leases alive, and sends the end of a run
 * again until the store has it. No method blocks.
 */
@CommonsLog
public final class StoreClient implements AutoCloseable {
    private static final int TRIES_WITH_ANSWER = 3;

    private final TimedStore store;
    private final GuardEvents events;
    private final BufferBudget budget;
    private final Backlog backlog = new Backlog();
    private final Leases leases;
    private final OutageLog outages = new OutageLog(log, System::nanoTime);

    public StoreClient(TimedStore store, Settings settings, GuardEvents events, BufferBudget budget) {
        this.budget = budget;
        this.store = store;
        this.events = events;
        this.leases = new Leases(store, settings);
    }

    /** Says whether the token is stored. */
    CompletableFuture<Boolean> issue(RecordId token, String value, Duration timeToLive) {
        return store.call(target -> target.issue(token, value, timeToLive)).handle((issued, failure) -> isUp(failure));
    }

    /** What this instance still owes the record goes first, so that a retry never meets a state known to be stale. */
    CompletableFuture<ClaimResult> claim(Claim claim) {
        Runnable stopTimer = events.startTimer("claim");
        return backlog.flush(claim.id())
                .thenCompose(
                        flushed -> store.call(target -> target.claim(claim)).whenComplete((result, failure) -> {
                            if (failure != null
                                    && StoreException.from(failure, true).sent()) {
                                // The store may apply it long after this. Its work never starts, so a retry must be
                                // free to.
                                backlog.sendLater(claim.id(), () -> giveBack(claim));
                            }
                        }))
                .handle((result, failure) -> {
                    stopTimer.run();
                    return isUp(failure) ? result : ClaimResult.UNAVAILABLE;
                });
    }

    /** Sends what this instance still owes the record. */
    public CompletableFuture<?> flush(RecordId id) {
        return backlog.flush(id);
    }

    CompletableFuture<Optional<RecordView>> find(RecordId id) {
        return store.call(target -> target.find(id));
    }

    /** Any other call. An outage is logged, and fails the stage. */
    public <T> CompletableFuture<T> call(Function<Store, CompletableFuture<T>> step) {
        Runnable stopTimer = events.startTimer("journal");
        return store.call(step).whenComplete((result, failure) -> {
            stopTimer.run();
            isUp(failure);
        });
    }

    /** For work that blocks. It throws {@code store_unavailable} if the store did not confirm a call. */
    public static <T> T await(CompletableFuture<T> calls) {
        try {
            return Stages.await(calls);
        } catch (StoreException e) {
            throw new IdempotencyException(RefusalCode.STORE_UNAVAILABLE);
        }
    }

    /** Sends a write now, and again until it is confirmed. The stage completes after the first try, and never fails. */
    public CompletableFuture<?> send(RecordId id, Supplier<CompletableFuture<?>> write) {
        return backlog.send(id, write);
    }

    /** Takes back a claim that got no reply, without making its caller wait for the store again. */
    public void sendLater(RecordId id, Supplier<CompletableFuture<?>> write) {
        backlog.sendLater(id, write);
    }

    private CompletableFuture<?> giveBack(Claim claim) {
        return store.call(target -> target.release(claim.id(), claim.owner(), claim.markerLife(), claim.tokenTtl()));
    }

    private boolean isUp(@Nullable Throwable failure) {
        if (failure == null) {
            outages.answered();
        } else {
            outages.failed(failure);
        }
        return failure == null;
    }

    /** Renews the lease until the stage is complete, however it completes. */
    void keepAlive(Claim claim, CompletableFuture<?> until, BufferBudget.Account account) {
        leases.hold(claim, until, account);
    }

    // Each of these three completes once the store has the verdict, or the backlog has taken it over.

    CompletableFuture<?> release(Claim claim) {
        return backlog.send(claim.id(), () -> giveBack(claim));
    }

    CompletableFuture<?> doubt(Claim claim) {
        return backlog.send(claim.id(), () -> complete(claim, target -> target.doubt(claim)));
    }

    /** The action is told whether the record was still the claim's, once the store has said. */
    CompletableFuture<?> done(Claim claim, Answer answer, Consumer<Boolean> applied) {
        return Backlog.ifUnconfirmed(
                complete(claim, target -> target.complete(claim, answer)).thenAccept(applied),
                () -> owe(claim, answer, applied));
    }

    /** An answer that waits for the store outlives its request, so it needs room of its own in the budget. */
    private void owe(Claim claim, Answer answer, Consumer<Boolean> applied) {
        BufferBudget.Account account = budget.open();
        int size = answer.bytes().length;
        if (account.tryHold(size)) {
            backlog.keep(
                    claim.id(),
                    () -> completeAgain(claim, answer, TRIES_WITH_ANSWER).thenAccept(applied),
                    account::close);
        } else {
            backlog.keep(claim.id(), () -> completeWithoutAnswer(claim, size).thenAccept(applied), account::close);
        }
    }

    /**
     * A store may reject an answer for good, and say so only by closing the connection. So each try follows a small write to
     * the same record. If those succeed and the tries fail, the trouble is the answer, and the run is done without it.
     */
    private CompletableFuture<Boolean> completeAgain(Claim claim, Answer answer, int triesLeft) {
        return store.call(target -> target.renew(claim))
                .thenCompose(storeWorks -> triesLeft == 0
                        ? completeWithoutAnswer(claim, answer.bytes().length)
                        : complete(claim, target -> target.complete(claim, answer))
                                .exceptionallyCompose(failure -> completeAgain(claim, answer, triesLeft - 1)));
    }

    /** It is refused if an earlier try did arrive, and the answer then stands. */
    private CompletableFuture<Boolean> completeWithoutAnswer(Claim claim, int size) {
        return store.call(target -> target.complete(claim, Answer.NONE)).thenApply(applied -> {
            if (applied) {
                log.warn("The store did not take an answer of "
                        + claim.submission().type() + " with " + size + " bytes, so repeats will get duplicate");
            }
            return applied;
        });
    }

    private CompletableFuture<Boolean> complete(Claim claim, Function<Store, CompletableFuture<Boolean>> step) {
        Runnable stopTimer = events.startTimer("complete");
        return store.call(step).whenComplete((applied, failure) -> {
            stopTimer.run();
            if (failure == null && !applied) {
                events.leaseLost(claim.submission().type());
            }
        });
    }

    /** Puts back a token that was spent by hand. */
    CompletableFuture<?> release(RecordId id, UUID owner) {
        return backlog.send(
                id, () -> store.call(target -> target.release(id, owner, Store.MARKER_LIFE, Duration.ZERO)));
    }

    public int running() {
        return leases.size();
    }

    public int pending() {
        return backlog.size();
    }

    /** Whether the store knows of everything that this instance has done. */
    public boolean isIdle() {
        return leases.size() == 0 && backlog.size() == 0;
    }

    @Override
    public void close() {
        leases.close();
        backlog.close();
    }
}
