package dev.onceguard.run;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.record.Bid;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Edit;
import dev.onceguard.record.Forwarded;
import dev.onceguard.record.Found;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.Ownership;
import dev.onceguard.record.Records;
import dev.onceguard.record.Sender;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Backlog;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.TimedStore;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Makes each attempt's claim and sends it. One that gets no reply is given up, so that it never gets the record. */
@RequiredArgsConstructor
public final class Claims {
    private final TimedStore store;
    private final Records records;
    private final Backlog backlog;
    private final GuardEvents events;
    private final KnownTypes known;
    private final Settings settings;

    // Owners count up from a random start, which is as unique as a random UUID for each and far cheaper.
    private final UUID instance = UUID.randomUUID();
    private final AtomicLong attempts = new AtomicLong(instance.getLeastSignificantBits());

    /** A debounced request is never held, and is the same whoever sends it. */
    public Claim of(Policy policy, Submission submission, @Nullable Forwarded forwarded) {
        Duration retention = known.retention(policy);
        return new Claim(
                policy.debounce() ? submission.withSender(Sender.NONE) : signed(submission),
                forwarded,
                new UUID(instance.getMostSignificantBits(), attempts.incrementAndGet()),
                policy.finishWithin() != null
                        ? Claim.Mode.IN_STEPS
                        : policy.reruns() ? Claim.Mode.RERUN : Claim.Mode.HOLD,
                !(settings.refuseLateKeys()
                        && policy.keySource() == Policy.KeySource.CLIENT
                        && KeyAge.exceeds(submission.key(), retention)),
                settings.lease(),
                retention,
                policy.debounce() ? Duration.ZERO : settings.unfinishedRetention(),
                settings.tokenTtl(),
                System.currentTimeMillis());
    }

    /** For what starts no run: a token that is spent by hand, or a cancel. Its owner may be handed out, so it cannot be guessed. */
    public Claim withoutRun(Submission submission, Duration retention, boolean mayBeNew) {
        return new Claim(
                signed(submission),
                null,
                UUID.randomUUID(),
                Claim.Mode.SPEND,
                mayBeNew,
                Duration.ZERO,
                retention,
                retention,
                settings.tokenTtl(),
                System.currentTimeMillis());
    }

    private Submission signed(Submission submission) {
        return submission.withSender(submission.sender().and(settings.sender()));
    }

    /** A key is mostly new and a token unspent, so the first swap needs no read. The stage fails with a refusal, if with anything. */
    public CompletableFuture<Records.Outcome> bid(Claim claim, boolean needsDurability, int room) {
        Found presumed = Found.vacant(
                claim.id(),
                claim.id().isToken()
                        ? new Slot.Token(
                                Submission.tokenValue(claim.submission().caller()),
                                claim.tokenTtl().toMillis())
                        : Slot.EMPTY);
        Runnable stopTimer = events.startTimer("claim");
        return send(claim, needsDurability, Edit.of(presumed).withRoom(room), found -> {
                    long now = found.now();
                    return Bid.of(found.record(), claim, now) == Bid.GRANTED
                            ? Ownership.claimed(found.record(), claim, now)
                            : null;
                })
                .whenComplete((outcome, failure) -> stopTimer.run());
    }

    /** The rule may give the record to the claim's owner. */
    public CompletableFuture<Records.Outcome> send(Claim claim, boolean needsDurability, Edit edit, Records.Rule rule) {
        AtomicReference<@Nullable Found> seen = new AtomicReference<>();
        return ready(claim.id(), needsDurability)
                .thenCompose(ready -> records.change(edit, found -> {
                    OperationRecord next = rule.apply(found);
                    seen.set(next == null ? null : found);
                    return next;
                }))
                .exceptionally(failure -> {
                    Found last = seen.get();
                    if (last != null && StoreException.from(failure, true).sent()) {
                        giveUp(claim, last.slot());
                    }
                    // Clients take store_unavailable to mean that nothing has started.
                    throw new IdempotencyException(
                            last != null && last.record().hasSteps()
                                    ? RefusalCode.IN_PROGRESS
                                    : RefusalCode.STORE_UNAVAILABLE);
                });
    }

    /** What this instance still owes the record goes first, so that a retry never meets a state known to be stale. */
    public CompletableFuture<?> ready(RecordId id, boolean needsDurability) {
        CompletableFuture<?> flushed = backlog.flush(id);
        return needsDurability ? flushed.thenCompose(done -> store.admit()) : flushed;
    }

    /** It leaves alone what another release's instance may be running, unless the claim could land on that. */
    private void giveUp(Claim claim, Slot seen) {
        backlog.sendLater(
                claim.id(),
                () -> records.change(Edit.of(claim.id()), found -> {
                    boolean unchanged = found.slot().isStill(seen);
                    return unchanged || found.slot().isCurrent()
                            ? Ownership.givenUp(found.record(), claim.owner(), unchanged, found.now())
                            : null;
                }));
    }
}
