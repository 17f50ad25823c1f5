package dev.onceguard.core.steps;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.core.Decision;
import dev.onceguard.core.GuardEvents;
import dev.onceguard.core.Journaling;
import dev.onceguard.core.PlainRecord;
import dev.onceguard.core.Policy;
import dev.onceguard.core.Run;
import dev.onceguard.core.Sealing;
import dev.onceguard.core.StoreClient;
import dev.onceguard.core.journal.Journal;
import dev.onceguard.core.journal.Ownership;
import dev.onceguard.core.journal.store.Found;
import dev.onceguard.core.journal.store.JournalKeeper;
import dev.onceguard.core.journal.store.JournalStore;
import dev.onceguard.core.journal.store.Settlements;
import dev.onceguard.store.Claim;
import dev.onceguard.store.ClaimResult;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Transitions;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import lombok.RequiredArgsConstructor;

/** Gives a try its journal: the one that its claim met, or a new one at its first step. */
@RequiredArgsConstructor
public final class Journals implements Journaling {
    private final JournalKeeper.Services services;
    private final Settlements settlements;
    private final Sealing sealing;
    private final GuardEvents events;

    @Override
    public CompletableFuture<Decision> takeUp(Policy policy, Claim claim) {
        AtomicReference<Ownership.Bid> last = new AtomicReference<>();
        return services.journals()
                .change(claim.id(), null, found -> {
                    last.set(bid(found, claim));
                    return requireNonNull(last.get()).next();
                })
                .thenCompose(
                        outcome -> decision(claim, requireNonNull(last.get()).result(), outcome))
                .exceptionally(failure -> {
                    if (last.get() != null) {
                        services.store().sendLater(claim.id(), () -> giveBack(claim));
                    }
                    return new Decision(claim, ClaimResult.UNAVAILABLE);
                });
    }

    private static Ownership.Bid bid(Found found, Claim claim) {
        Journal journal = found.journal();
        if (journal != null) {
            return Ownership.bid(journal, claim, found.now());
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

    private CompletableFuture<Decision> decision(Claim claim, ClaimResult result, JournalStore.Outcome outcome) {
        if (result instanceof ClaimResult.Done) {
            return services.journals()
                    .load(requireNonNull(outcome.before().journal()).answer())
                    .thenApply(answer -> new Decision(claim, new ClaimResult.Done(answer)));
        }
        return completedFuture(new Decision(
                claim,
                result,
                result instanceof ClaimResult.Granted granted
                        ? record(claim, granted.number(), requireNonNull(outcome.after()))
                        : null));
    }

    /** If the bid has not arrived, the journal is written as it is, so that the bid finds it changed. */
    private CompletableFuture<?> giveBack(Claim claim) {
        return services.journals().change(claim.id(), null, found -> {
            Journal journal = found.journal();
            return journal == null || !journal.isHeldBy(claim.owner())
                    ? journal
                    : Ownership.released(journal, found.now());
        });
    }

    @Override
    public boolean askResolvers(RecordId id) {
        return settlements.askResolvers(id);
    }

    JournalRecord of(Run run) {
        return (JournalRecord) run.record(record -> record instanceof JournalRecord
                ? record
                : first(run.claim(), record.attempt().number()));
    }

    /** Only the store knows what a token was worth when it was spent. */
    private JournalRecord first(Claim claim, int number) {
        Slot.Owned opened = Transitions.opened(claim, number);
        Slot known = claim.id().isToken()
                ? StoreClient.await(services.store().call(store -> store.read(claim.id())))
                : opened;
        return record(
                claim,
                number,
                Found.presumed(
                        claim.id(),
                        known instanceof Slot.Owned run && run.is(RecordState.RUNNING, claim.owner()) ? run : opened));
    }

    private JournalRecord record(Claim claim, int number, Found stored) {
        // What an earlier release left of its steps is remembered by its token, so that must last as long as they do.
        Claim lasting = claim.withTokenTtl(claim.retention());
        return new JournalRecord(
                new JournalKeeper(services, claim, stored),
                new PlainRecord(services.store(), sealing, lasting, number),
                events);
    }
}
