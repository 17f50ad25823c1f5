package dev.onceguard.steps;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.record.Claim;
import dev.onceguard.record.Journal;
import dev.onceguard.record.Ownership;
import dev.onceguard.record.Schedule;
import dev.onceguard.record.store.Found;
import dev.onceguard.record.store.JournalKeeper;
import dev.onceguard.record.store.JournalStore;
import dev.onceguard.record.store.Settlements;
import dev.onceguard.run.Decision;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.Journaling;
import dev.onceguard.run.PlainRecord;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Resumable;
import dev.onceguard.run.Run;
import dev.onceguard.run.RunRecord;
import dev.onceguard.run.Sealing;
import dev.onceguard.store.ClaimResult;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.Slot;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Transitions;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Gives a try its journal: one that it opens with its claim, one that its claim met, or a new one at its first step. */
@RequiredArgsConstructor
public final class Journals implements Journaling {
    private final JournalKeeper.Services services;
    private final Settlements settlements;
    private final Sealing sealing;
    private final GuardEvents events;

    /** Lazy, since undos run through the guard, which needs this. */
    private final Supplier<Performer> performer;

    @Override
    public CompletableFuture<Optional<Decision>> open(Policy policy, Claim claim, Resumable call) {
        RecordId id = claim.id();
        CompletableFuture<Slot> seen = services.store()
                .flush(id)
                .thenCompose(flushed ->
                        id.isToken() ? services.store().call(store -> store.read(id)) : completedFuture(Slot.EMPTY));
        return seen.thenCompose(slot -> {
                    Found vacant = Found.presumed(id, slot);
                    if (!(slot instanceof Slot.Empty || slot instanceof Slot.Token)
                            || !(Transitions.claim(slot, claim, () -> false).next() instanceof Slot.Owned run)) {
                        return completedFuture(Optional.<Decision>empty());
                    }
                    return services.journals()
                            .write(vacant, planned(Ownership.opened(run, claim, services.life(), 0), policy, call, 0))
                            .thenApply(written -> written.map(own ->
                                    new Decision(claim, new ClaimResult.Granted(1), record(policy, claim, own, false))))
                            .exceptionally(failure -> Optional.of(
                                    StoreException.from(failure, true).sent()
                                            ? unconfirmed(policy, claim)
                                            : new Decision(claim, ClaimResult.UNAVAILABLE)));
                })
                .exceptionally(failure -> Optional.of(new Decision(claim, ClaimResult.UNAVAILABLE)));
    }

    static Journal planned(Journal journal, Policy policy, @Nullable Resumable call, long now) {
        return call == null
                ? journal
                : Schedule.planned(
                        journal, call.method(), call.arguments(), requireNonNull(policy.finishWithin()), now);
    }

    @Override
    public CompletableFuture<Decision> takeUp(Policy policy, Claim claim, @Nullable Resumable call) {
        AtomicReference<ClaimResult> last = new AtomicReference<>();
        return services.journals()
                .change(claim.id(), null, found -> {
                    Ownership.Bid bid = bid(found, claim);
                    last.set(bid.result());
                    return bid.next() == null ? null : planned(bid.next(), policy, call, found.now());
                })
                .thenCompose(outcome -> decision(policy, claim, requireNonNull(last.get()), outcome))
                .exceptionally(failure -> last.get() instanceof ClaimResult.Granted
                        ? unconfirmed(policy, claim)
                        : new Decision(claim, unanswered(policy)));
    }

    private Ownership.Bid bid(Found found, Claim claim) {
        Journal journal = found.journal();
        if (journal != null) {
            return Ownership.bid(journal, claim, services.life(), found.now());
        }
        // If it is no journal any more, it has ended only now.
        return new Ownership.Bid(
                found.isUnreadable()
                                && !(found.slot() instanceof Slot.Versioned stored
                                        && stored.state() == RecordState.RUNNING
                                        && !stored.isUnsettled())
                        ? ClaimResult.UNREADABLE
                        : ClaimResult.IN_PROGRESS,
                null);
    }

    private CompletableFuture<Decision> decision(
            Policy policy, Claim claim, ClaimResult result, JournalStore.Outcome outcome) {
        if (result instanceof ClaimResult.Done) {
            return services.journals()
                    .load(requireNonNull(outcome.before().journal()).answer())
                    .thenApply(answer -> new Decision(claim, new ClaimResult.Done(answer)));
        }
        if (!(result instanceof ClaimResult.Granted)) {
            return completedFuture(new Decision(claim, result));
        }
        Found own = outcome.after();
        return completedFuture(new Decision(
                claim,
                result,
                own != null
                        ? record(policy, claim, own, false)
                        : new ReceiptRecord(
                                new Progress(new JournalKeeper(services, claim, outcome.before()), policy, claim),
                                services,
                                performer)));
    }

    private Decision unconfirmed(Policy policy, Claim claim) {
        giveBack(claim);
        return new Decision(claim, unanswered(policy));
    }

    /** Clients take {@code store_unavailable} to mean that nothing has started, and the background may well go on with it. */
    private static ClaimResult unanswered(Policy policy) {
        return policy.finishWithin() == null ? ClaimResult.UNAVAILABLE : ClaimResult.IN_PROGRESS;
    }

    /** Takes back a bid that got no reply. If it has not arrived, the journal is written as it is, so that it finds that changed. */
    void giveBack(Claim claim) {
        services.store().sendLater(claim.id(), () -> services.journals().change(claim.id(), null, found -> {
            Journal journal = found.journal();
            return journal == null || !journal.isHeldBy(claim.owner())
                    ? journal
                    : Ownership.released(journal, found.now());
        }));
    }

    @Override
    public boolean askResolvers(RecordId id) {
        return settlements.askResolvers(id);
    }

    Progress of(Run run) {
        return ((SteppedRecord) run.record(record -> record instanceof SteppedRecord
                        ? record
                        : first(run.policy(), run.claim(), record.attempt().number())))
                .progress();
    }

    @Override
    public RunRecord first(Policy policy, Claim claim, int number) {
        return record(policy, claim, Found.presumed(claim.id(), Transitions.opened(claim, number)), false);
    }

    RunRecord record(Policy policy, Claim claim, Found stored, boolean background) {
        JournalKeeper keeper = new JournalKeeper(services, claim, stored);
        // What an earlier release left of its steps is remembered by its token, so that must last as long as they do.
        Claim lasting = claim.withTokenTtl(claim.retention());
        return new JournalRecord(
                new Progress(keeper, policy, claim),
                new PlainRecord(
                        services.store(), sealing, lasting, keeper.view().tries()),
                performer,
                events,
                background);
    }
}
