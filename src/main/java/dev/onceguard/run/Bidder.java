package dev.onceguard.run;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.record.Claim;
import dev.onceguard.store.ClaimResult;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordView;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Transitions;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Bids for a run until the store's reply is final: past a wait, a doubt, and an answer that needs room. It never blocks. */
final class Bidder {
    private final StoreClient store;
    private final Doubts doubts;
    private final Journaling journals;
    private final Sealing sealing;
    private final Waiters waiters;
    private final boolean refusesLateKeys;

    Bidder(StoreClient store, Doubts doubts, Journaling journals, Sealing sealing, Settings settings) {
        this.journals = journals;
        this.store = store;
        this.doubts = doubts;
        this.sealing = sealing;
        this.waiters = new Waiters(settings.waiters());
        this.refusesLateKeys = settings.refuseLateKeys();
    }

    /** Whatever may block, such as a resolver or a wait for memory, runs on the executor. */
    CompletableFuture<Decision> decide(
            Policy policy, Claim claim, GuardedCall call, Transactions callers, Executor blocking) {
        Duration patience = policy.waitFor();
        Supplier<CompletableFuture<Decision>> bid = () -> {
            Slot.Done uncommitted = callers.uncommitted(claim.id());
            return uncommitted != null
                    ? completedFuture(new Decision(claim, Transitions.meet(uncommitted, claim)))
                    : bid(policy, claim, call.resumable());
        };
        return bid.get()
                .thenCompose(decision -> patience != null && decision.result().equals(ClaimResult.IN_PROGRESS)
                        ? waiters.outwait(decision, bid, patience, blocking)
                        : completedFuture(decision))
                .thenCompose(decision -> decision.result().equals(ClaimResult.OUTCOME_UNKNOWN)
                        ? afterDoubt(policy, decision, call, blocking)
                        : completedFuture(decision))
                .thenCompose(decision -> withRoomForAnswer(policy, decision, call, callers, blocking));
    }

    private CompletableFuture<Decision> bid(Policy policy, Claim claim, @Nullable Resumable call) {
        if (refusesLateKeys
                && policy.keySource() == Policy.KeySource.CLIENT
                && KeyAge.exceeds(claim.submission().key(), claim.retention())) {
            return bidLate(policy, claim, call);
        }
        return call == null
                ? bidFor(policy, claim, null)
                : journals.open(policy, claim, call)
                        .thenCompose(opened -> opened.map(CompletableFuture::completedFuture)
                                .orElseGet(() -> bidFor(policy, claim, call)));
    }

    /** The record of so old a key may have expired, even between the look and the claim. */
    private CompletableFuture<Decision> bidLate(Policy policy, Claim claim, @Nullable Resumable call) {
        Decision refused = new Decision(claim, ClaimResult.OUTCOME_UNKNOWN);
        return store.find(claim.id())
                .thenCompose(found -> found.isEmpty() ? completedFuture(refused) : bidFor(policy, claim, call))
                .thenCompose(decision -> decision.equals(new Decision(claim, new ClaimResult.Granted(1)))
                        ? store.release(claim).thenApply(released -> refused)
                        : completedFuture(decision))
                .exceptionally(failure -> new Decision(claim, ClaimResult.UNAVAILABLE));
    }

    private CompletableFuture<Decision> bidFor(Policy policy, Claim claim, @Nullable Resumable call) {
        return claim(claim)
                .thenCompose(result -> result instanceof ClaimResult.Journaled
                        ? journals.takeUp(policy, claim, call)
                        : completedFuture(new Decision(claim, result)));
    }

    /**
     * The store cannot compare a sealed fingerprint, so no claim takes a run over unseen. Any record may be sealed, whatever
     * this instance's own keys are.
     */
    private CompletableFuture<ClaimResult> claim(Claim claim) {
        boolean takesOver = claim.mode() != Claim.Mode.HOLD;
        return store.claim(claim.withMode(Claim.Mode.HOLD)).thenCompose(result -> {
            boolean wouldTakeOver = takesOver && result.equals(ClaimResult.OUTCOME_UNKNOWN);
            boolean unfinished = result.equals(ClaimResult.OUTCOME_UNKNOWN) || result.equals(ClaimResult.IN_PROGRESS);
            if (!wouldTakeOver && !(unfinished && sealing.hasKeys())) {
                return completedFuture(result);
            }
            return store.find(claim.id())
                    .thenCompose(found -> {
                        RecordView.Attempted run =
                                found.map(sealing::reveal).map(RecordView::run).orElse(null);
                        if (run == null) {
                            // It has ended meanwhile, and what stands in its place by now has not been seen.
                            return wouldTakeOver
                                    ? store.claim(claim.withMode(Claim.Mode.HOLD))
                                    : completedFuture(result);
                        }
                        Digest first = run.submission().request();
                        if (first.equals(Digest.UNKNOWN)) {
                            return completedFuture(result);
                        }
                        if (!first.matches(claim.submission().request())) {
                            return completedFuture(ClaimResult.KEY_REUSED);
                        }
                        return wouldTakeOver ? store.claim(claim) : completedFuture(result);
                    })
                    .exceptionally(failure -> ClaimResult.UNAVAILABLE);
        });
    }

    private CompletableFuture<Decision> afterDoubt(
            Policy policy, Decision refused, GuardedCall call, Executor blocking) {
        RecordId id = refused.claim().id();
        return CompletableFuture.supplyAsync(() -> journals.askResolvers(id) || doubts.askResolvers(id), blocking)
                .thenCompose(
                        worthIt -> worthIt ? bid(policy, refused.claim(), call.resumable()) : completedFuture(refused));
    }

    /** A large answer counts against the budget. A store that can withhold one sends it only once there is room for it. */
    private CompletableFuture<Decision> withRoomForAnswer(
            Policy policy, Decision decision, GuardedCall call, Transactions callers, Executor blocking) {
        Claim claim = decision.claim();
        BufferBudget.Account account = call.account();
        if (decision.result() instanceof ClaimResult.TooLarge large && account.couldEverTake(large.size())) {
            return CompletableFuture.runAsync(() -> account.take(large.size()), blocking)
                    .thenCompose(taken -> decide(policy, claim.withAnswerRoom(large.size()), call, callers, blocking));
        }
        int size = decision.result() instanceof ClaimResult.Done done
                ? done.answer().bytes().length
                : 0;
        if (claim.answerRoom() == Claim.SMALL_ANSWER && !account.tryHold(size)) {
            throw account.couldEverTake(size) ? BufferBudget.noRoom() : new IdempotencyException(RefusalCode.DUPLICATE);
        }
        return completedFuture(decision);
    }
}
