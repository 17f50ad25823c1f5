package dev.onceguard.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.onceguard.IdempotencyException;
import dev.onceguard.Operations;
import dev.onceguard.RefusalCode;
import dev.onceguard.record.Cancelling;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Edit;
import dev.onceguard.record.Found;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.Payload;
import dev.onceguard.record.RecordState;
import dev.onceguard.record.Records;
import dev.onceguard.record.Schedule;
import dev.onceguard.record.Sender;
import dev.onceguard.record.Submission;
import dev.onceguard.run.BusinessTypes;
import dev.onceguard.run.Claims;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.KeyAge;
import dev.onceguard.run.KnownTypes;
import dev.onceguard.run.Policy;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Stages;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;

/** Tells a caller where its own key stands, and cancels or finishes it. No method blocks. A stage fails with a refusal, if with anything. */
@RequiredArgsConstructor
public final class Inquiries {
    /**
     * Where an operation stands.
     *
     * @param answer what a repeat would get
     * @param accepted as {@link Operations.Cancellation#accepted}
     */
    public record Standing(Operations.State state, Answer answer, boolean accepted) {}

    private final Records records;
    private final Claims claims;
    private final KnownTypes known;
    private final GuardEvents events;

    public CompletableFuture<Optional<Standing>> status(String type, String caller, String key, Sender sender) {
        Submission asked = claim(type, caller, key, sender).submission();
        return status(asked, () -> records.read(asked.id(), Store.WHOLE));
    }

    /** Only the application itself asks for this. */
    public CompletableFuture<Optional<Standing>> finish(String type, String caller, String key) {
        Submission asked = claim(type, caller, key, Sender.NONE).submission();
        return status(asked, () -> records.change(
                        Edit.of(asked.id()).withRoom(Store.WHOLE), found -> Schedule.urged(found.record()))
                .thenApply(Records.Outcome::latest));
    }

    private CompletableFuture<Optional<Standing>> status(Submission asked, Supplier<CompletableFuture<Found>> reading) {
        return orRefusal(claims.ready(asked.id(), false)
                .thenCompose(ready -> reading.get())
                .thenCompose(found -> found.record().isAnothers(asked, found.now()) || found.state() == RecordState.FREE
                        ? completedFuture(Optional.empty())
                        : standing(found, asked).thenApply(Optional::of)));
    }

    /** Another caller's token is left alone, and can never run for this one. */
    public CompletableFuture<Standing> cancel(String type, String caller, String key, Sender sender) {
        Claim claim = claim(type, caller, key, sender);
        return orRefusal(claims.ready(claim.id(), true)
                .thenCompose(ready -> records.change(
                        Edit.of(claim.id()).withRoom(Store.WHOLE),
                        found -> Cancelling.cancelled(found.record(), claim, found.now())))
                .thenCompose(outcome -> {
                    Found after = outcome.latest();
                    if (after.record().isAnothers(claim.submission(), after.now())) {
                        return completedFuture(new Standing(Operations.State.CANCELLED, Answer.NONE, true));
                    }
                    if (outcome.after() == null && after.record().isUnbound(after.now())) {
                        return completedFuture(new Standing(Operations.State.IN_DOUBT, Answer.NONE, false));
                    }
                    if (after.state() == RecordState.CANCELLED
                            && outcome.before().state() != RecordState.CANCELLED) {
                        events.countOperation(type, "cancelled");
                    }
                    return standing(after, claim.submission());
                }));
    }

    private Claim claim(String type, String caller, String key, Sender sender) {
        Set<Policy.KeySource> sources = known.of(BusinessTypes.checked(type)).sources();
        Submission asked = sources.contains(Policy.KeySource.TOKEN) && RecordId.isTokenOf(type, key)
                ? Submission.ofToken(type, key, caller, Digest.NONE)
                : Submission.ofKey(type, key, caller, Digest.NONE);
        KnownTypes.Retentions kept = known.retentionsOf(type);
        // The record of so old a key may have expired.
        boolean late = sources.contains(Policy.KeySource.CLIENT) && KeyAge.exceeds(key, kept.shortest());
        return claims.withoutRun(asked.withSender(sender), kept.longest(), !late);
    }

    private CompletableFuture<Standing> standing(Found found, Submission asked) {
        OperationRecord record = found.record();
        long now = found.now();
        Sender.Part other = record.otherSender(asked, now);
        if (other != null) {
            throw Decision.refusalOfOtherSender(asked, other);
        }
        return records.load(record.isUnbound(now) ? Payload.NONE : record.answer())
                .thenApply(answer -> new Standing(
                        RecordState.of(record, now).toldOf(record), answer, Cancelling.isAccepted(record, now)));
    }

    private static <T> CompletableFuture<T> orRefusal(CompletableFuture<T> calls) {
        return calls.exceptionallyCompose(failure -> failedFuture(
                Stages.cause(failure) instanceof StoreException
                        ? new IdempotencyException(RefusalCode.STORE_UNAVAILABLE)
                        : failure));
    }
}
