package dev.onceguard.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.record.Bid;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Edit;
import dev.onceguard.record.Found;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.Records;
import dev.onceguard.run.Claims;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Transactions;
import dev.onceguard.store.Slot;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;

/** Bids for a run until the store's reply is final: past a wait, a doubt, and an answer that needs room. It never blocks. */
@RequiredArgsConstructor
final class Bidder {
    private final Claims claims;
    private final Records records;
    private final Settlements settlements;
    private final Waiters waiters;

    /** Whatever may block, such as a resolver or a wait for memory, runs on the executor. */
    CompletableFuture<Decision> decide(
            Policy policy, Claim claim, BufferBudget.Account account, Transactions callers, Executor blocking) {
        return decide(policy, claim, Edit.SMALL_ANSWER, account, callers, blocking);
    }

    private CompletableFuture<Decision> decide(
            Policy policy,
            Claim claim,
            int room,
            BufferBudget.Account account,
            Transactions callers,
            Executor blocking) {
        Duration patience = policy.waitFor();
        Supplier<CompletableFuture<Decision>> bid = () -> {
            OperationRecord uncommitted = callers.uncommitted(claim.id());
            return uncommitted != null
                    ? completedFuture(meeting(claim, Found.of(claim.id(), Slot.EMPTY, uncommitted, 0)))
                    : bid(policy, claim, room);
        };
        return bid.get()
                .thenCompose(decision -> patience != null && decision.bid() == Bid.IN_PROGRESS
                        ? waiters.outwait(decision, bid, patience, blocking)
                        : completedFuture(decision))
                .thenCompose(decision -> decision.bid() == Bid.IN_DOUBT
                        ? CompletableFuture.supplyAsync(() -> settlements.askResolvers(decision.latest()), blocking)
                                .thenCompose(settled -> settled ? bid.get() : completedFuture(decision))
                        : completedFuture(decision))
                .thenCompose(decision -> {
                    // A large answer counts against the budget. A store that can withhold one sends it only once there
                    // is room for it.
                    if (decision.latest().slot() instanceof Slot.Withheld large
                            && account.couldEverTake(large.size())) {
                        return CompletableFuture.runAsync(() -> account.take(large.size()), blocking)
                                .thenCompose(taken -> decide(policy, claim, large.size(), account, callers, blocking));
                    }
                    int size = decision.answer().bytes().length;
                    if (room == Edit.SMALL_ANSWER && decision.bid() == Bid.ENDED && !account.tryHold(size)) {
                        throw account.couldEverTake(size)
                                ? BufferBudget.noRoom()
                                : new IdempotencyException(RefusalCode.DUPLICATE);
                    }
                    return completedFuture(decision);
                });
    }

    private static Decision meeting(Claim claim, Found found) {
        return Decision.of(claim, new Records.Outcome(found, null));
    }

    /** A debounce promises nothing that a lost record would break. */
    private CompletableFuture<Decision> bid(Policy policy, Claim claim, int room) {
        return claims.bid(claim, !policy.debounce(), room).thenCompose(outcome -> {
            Decision decision = Decision.of(claim, outcome);
            return decision.bid() == Bid.RECEIPT
                            || (decision.bid() == Bid.ENDED
                                    && decision.latest().record().answer().page() != null)
                    ? withPages(claim, decision, room)
                    : completedFuture(decision);
        });
    }

    /** Another retry may store its receipt at any moment, and that removes the pages. */
    private CompletableFuture<Decision> withPages(Claim claim, Decision ended, int room) {
        return (ended.bid() == Bid.RECEIPT
                        ? records.withResults(ended.latest(), room)
                        : completedFuture(ended.latest()))
                .thenCompose(
                        found -> records.load(found.record().answer()).thenApply(meeting(claim, found)::withAnswer))
                .exceptionally(failure -> {
                    throw new IdempotencyException(RefusalCode.IN_PROGRESS);
                });
    }
}
