package dev.onceguard.record.store;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.Operations;
import dev.onceguard.Operations.State;
import dev.onceguard.record.Cancelling;
import dev.onceguard.record.Journal;
import dev.onceguard.record.JournalFormat;
import dev.onceguard.record.Payload;
import dev.onceguard.record.Sender;
import dev.onceguard.record.Submission;
import dev.onceguard.run.BusinessTypes;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.KeyAge;
import dev.onceguard.run.KnownTypes;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Sealing;
import dev.onceguard.run.StoreClient;
import dev.onceguard.store.Answer;
import dev.onceguard.store.ClaimResult;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Transitions;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Tells a caller where its own key stands, and cancels it. No method blocks. */
@RequiredArgsConstructor
public final class Inquiries {
    /**
     * Where an operation stands.
     *
     * @param answer what a repeat would get, opened
     * @param accepted as {@link Operations.Cancellation#accepted}
     */
    public record Standing(State state, Answer answer, boolean accepted) {
        private static Standing of(State state) {
            return new Standing(state, Answer.NONE, state == State.CANCELLED);
        }
    }

    private final JournalStore journals;
    private final StoreClient store;
    private final Sealing sealing;
    private final KnownTypes known;
    private final GuardEvents events;

    public CompletableFuture<Optional<Standing>> status(String type, String caller, String key, Sender sender) {
        Submission asked = submission(type, caller, key).withSender(sender);
        return read(asked)
                .thenCompose(found -> isAnothers(found, asked) || isVacant(found)
                        ? completedFuture(Optional.empty())
                        : standing(found, asked).thenApply(Optional::of));
    }

    /** Another caller's token is left alone, and can never run for this one. */
    public CompletableFuture<Standing> cancel(String type, String caller, String key, Sender sender) {
        Submission asked = submission(type, caller, key).withSender(sender);
        return read(asked)
                .thenCompose(first -> journals.change(asked.id(), first, found -> cancelled(found, asked)))
                .thenCompose(outcome -> {
                    Found before = outcome.before();
                    Found after = requireNonNullElse(outcome.after(), before);
                    if (isAnothers(before, asked) || isVacant(after)) {
                        return completedFuture(
                                Standing.of(isAnothers(before, asked) ? State.CANCELLED : State.IN_DOUBT));
                    }
                    if (isCancelled(after) && !isCancelled(before)) {
                        events.countOperation(type, "cancelled");
                    }
                    return standing(after, asked);
                });
    }

    private CompletableFuture<Found> read(Submission asked) {
        return store.flush(asked.id()).thenCompose(flushed -> journals.read(asked.id()));
    }

    private @Nullable Journal cancelled(Found found, Submission asked) {
        Journal journal = found.journal();
        if (isAnothers(found, asked)) {
            return null;
        }
        if (journal != null) {
            return Cancelling.cancelled(journal, found.now());
        }
        KnownTypes.Retentions kept = known.retentionsOf(asked.type());
        // The record of so old a key may have expired.
        boolean late = known.of(asked.type()).sources().contains(Policy.KeySource.CLIENT)
                && KeyAge.exceeds(asked.key(), kept.shortest());
        return isVacant(found) && !late
                ? Cancelling.barring(asked, kept.longest(), System.currentTimeMillis(), found.now())
                : null;
    }

    private Submission submission(String type, String caller, String key) {
        return known.of(BusinessTypes.checked(type)).sources().contains(Policy.KeySource.TOKEN)
                        && RecordId.isTokenOf(type, key)
                ? Submission.ofToken(type, key, caller, Digest.NONE)
                : Submission.ofKey(type, key, caller, Digest.NONE);
    }

    private static boolean isVacant(Found found) {
        return found.slot() instanceof Slot.Empty || found.slot() instanceof Slot.Token;
    }

    private static boolean isCancelled(Found found) {
        Journal journal = found.journal();
        return journal != null && journal.phase() == Journal.Phase.CANCELLED;
    }

    /** A key's record is named by its caller, but a token's is not. */
    private static boolean isAnothers(Found found, Submission asked) {
        JournalFormat.Heading heading = found.heading();
        return heading != null
                ? !heading.submission().spender().equals(asked.spender())
                : Transitions.isAnothers(found.slot(), asked);
    }

    private CompletableFuture<Standing> standing(Found found, Submission asked) {
        Journal journal = found.journal();
        if (journal != null) {
            long now = found.now();
            return journals.load(journal.isUnbound(now) ? Payload.NONE : journal.answer())
                    .thenApply(answer ->
                            new Standing(Cancelling.state(journal, now), answer, Cancelling.isAccepted(journal)));
        }
        if (found.slot() instanceof Slot.Done done) {
            return completedFuture(new Standing(
                    State.DONE,
                    sealing.open(asked, new ClaimResult.Done(done.answer())) instanceof ClaimResult.Done opened
                            ? opened.answer()
                            : Answer.NONE,
                    false));
        }
        boolean running =
                found.slot() instanceof Slot.Owned run && run.state() == RecordState.RUNNING && !run.hasLapsed();
        return completedFuture(Standing.of(running ? State.RUNNING : State.IN_DOUBT));
    }
}
