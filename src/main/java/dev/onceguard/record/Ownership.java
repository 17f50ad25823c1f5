package dev.onceguard.record;

import dev.onceguard.record.OperationRecord.Hold;
import dev.onceguard.record.OperationRecord.Mark;
import dev.onceguard.record.OperationRecord.Phase;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Store;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** How a try gets a record, keeps it and lets it go. Each is a pure function that is safe to apply twice. */
public final class Ownership {
    private static final long BAR = Store.LONGEST_DELAY.toMillis();

    private Ownership() {}

    static boolean isClaimedBy(OperationRecord found, UUID attempt) {
        return found.isHeldBy(attempt) || isSpentBy(found, attempt);
    }

    private static boolean isSpentBy(OperationRecord found, UUID attempt) {
        return found.phase() == Phase.SPENT && found.owner().equals(attempt);
    }

    /** What a claim writes once it is {@link Bid#GRANTED}. */
    public static OperationRecord claimed(OperationRecord found, Claim claim, long now) {
        if (isClaimedBy(found, claim.owner())) {
            return found.phase() == Phase.SPENT ? found : renewed(found, claim, now);
        }
        if (!found.isUnbound(now)) {
            return taken(found.hasLapsed(now) && !found.hasSteps() ? found.marked(Mark.RESIDUE) : found, claim, now);
        }
        Slot.Token token = found.token();
        OperationRecord.OperationRecordBuilder fresh = OperationRecord.vacant(claim.id())
                .submission(claim.submission())
                .spender(claim.submission().spender())
                .startedAt(claim.startedAt())
                .began(now)
                .token(
                        token == null
                                ? null
                                : new Slot.Token(
                                        token.value(),
                                        Math.max(token.life(), claim.tokenTtl().toMillis())))
                .owner(claim.owner())
                .barUntil(found.barUntil())
                .notices(found.notices())
                .round(found.round())
                .tries(found.tries());
        return claim.mode() == Claim.Mode.SPEND
                ? fresh.phase(Phase.SPENT)
                        .expiresAt(now + claim.retention().toMillis())
                        .build()
                : taken(
                        fresh.phase(Phase.FORWARD)
                                .marks(
                                        claim.mode() == Claim.Mode.IN_STEPS
                                                ? Set.of(Mark.IN_STEPS)
                                                : found.lastingMarks())
                                .build(),
                        claim,
                        now);
    }

    static OperationRecord taken(OperationRecord found, Claim claim, long now) {
        // A gateway stays pending through its later tries, since only its backend knows when that is over.
        OperationRecord idle = abandoned(found.plan() == null ? found : found.unmarked(Mark.PENDING), now);
        return renewed(
                Schedule.steered(idle.unmarked(Mark.OFF_PATH), now).toBuilder()
                        .hold(Hold.RUNNING)
                        .owner(claim.owner())
                        .tries(found.tries() + 1)
                        .forwarded(claim.forwarded())
                        .keptUntil(
                                found.hasSteps()
                                        ? found.keptUntil()
                                        : now + claim.unsettledLife().toMillis())
                        .build(),
                claim,
                now);
    }

    /**
     * A claim got no reply, and its work never starts. If it has landed, it is taken back. If it has not, any write keeps it out,
     * and the bar keeps the name from looking vacant again. Returns null if the record does that as it stands.
     *
     * @param unchanged whether the store still holds what the claim saw
     */
    public static @Nullable OperationRecord givenUp(OperationRecord found, UUID attempt, boolean unchanged, long now) {
        OperationRecord barred = found.withBarUntil(now + BAR);
        if (isClaimedBy(found, attempt)) {
            return released(barred, now);
        }
        if (unchanged) {
            return barred;
        }
        boolean lasts = found.hasSucceeded()
                ? found.submission().id().isToken() || found.is(Mark.UNOPENED) || found.expiresAt() >= barred.barUntil()
                : found.phase() == Phase.UNREADABLE;
        return lasts || found.barUntil() > now + BAR / 2 ? null : barred;
    }

    /** Puts back a token that this attempt has spent by hand. Returns null for any other record. */
    public static @Nullable OperationRecord putBack(OperationRecord found, UUID attempt, long now) {
        return isSpentBy(found, attempt) ? released(found, now) : null;
    }

    /** Applies the change and renews the lease, or returns null if the record is no longer the claim's. */
    public static @Nullable OperationRecord asOwner(
            OperationRecord found, Claim claim, long now, UnaryOperator<OperationRecord> change) {
        return found.isHeldBy(claim.owner()) ? change.apply(renewed(found, claim, now)) : null;
    }

    private static OperationRecord renewed(OperationRecord record, Claim claim, long now) {
        long leaseEnd = now + claim.lease().toMillis();
        return record.toBuilder()
                .retention(claim.retention().toMillis())
                .leaseEnd(leaseEnd)
                .expiresAt(Math.max(
                        record.keptUntil(), leaseEnd + claim.retention().toMillis()))
                .build();
    }

    /** Its owner has let go or lapsed, and with that any call of its own has ended, as far as anyone can know. */
    static OperationRecord abandoned(OperationRecord record, long now) {
        long end = Math.min(record.leaseEnd(), now);
        OperationRecord next = record.toBuilder()
                .hold(Hold.FREE)
                .leaseEnd(end)
                .expiresAt(Math.max(record.keptUntil(), end + record.retention()))
                .build();
        for (StepEntry entry : record.effects()) {
            next = entry.endedAt() == StepEntry.UNDER_WAY ? next.with(entry.withEndedAt(end)) : next;
        }
        return next;
    }

    /** The verdict "released". The operation is unfinished if a step may have had an effect, or if the background is to go on. */
    public static OperationRecord released(OperationRecord record, long now) {
        OperationRecord free = abandoned(record, now);
        if (free.is(Mark.PENDING)) {
            return free.hasSteps() ? free : free.withKeptUntil(now).withExpiresAt(now + free.retention());
        }
        if (!free.effects().isEmpty()) {
            return free.marked(Mark.REPORTED);
        }
        if (free.phase() == Phase.UNDOING) {
            return Undoing.ended(free, now);
        }
        return free.plan() != null ? free : freed(free, now);
    }

    /** Only its token, a later round and its residue are left. A token has no need to last as long as an operation that is not settled. */
    static OperationRecord freed(OperationRecord record, long now) {
        Slot.Token token = record.token();
        long expiry = token != null ? now + token.life() : now;
        if (record.round() > 1) {
            expiry = Math.max(token != null ? expiry : record.keptUntil(), now + record.retention());
        } else if (token == null && record.is(Mark.RESIDUE)) {
            expiry = now + record.retention();
        }
        return record.keepingLast().toBuilder()
                .history(History.EMPTY)
                .lag(0)
                .phase(Phase.FREE)
                .hold(Hold.FREE)
                .plan(null)
                .reason(null)
                .forwarded(null)
                .entries(EntryLog.EMPTY)
                .marks(record.lastingMarks())
                .answer(Payload.NONE)
                .answerUntil(0)
                .tries(record.round() > 1 ? record.tries() : 0)
                .expiresAt(expiry)
                .build();
    }

    /** No try takes it up until an operator has acted, unless nothing of it is left. */
    public static OperationRecord halted(OperationRecord record, long now) {
        OperationRecord free = released(record, now);
        return free.isUnderWay() ? free.withHold(Hold.HALTED) : free;
    }

    public static OperationRecord doubted(OperationRecord record, long now) {
        return abandoned(record, now).withHold(Hold.IN_DOUBT);
    }

    /** The verdict "done", for a try that went through the steps which pass the test. It has failed if its answer or its last step has. */
    public static OperationRecord completed(
            OperationRecord record, Answer answer, boolean failed, Predicate<StepEntry> wentThrough, long now) {
        List<StepEntry> effects = record.effects();
        OperationRecord done = abandoned(record, now).endedAs(Phase.DONE).withAnswer(Payload.of(answer));
        if (failed && !effects.isEmpty()) {
            done = done.marked(Mark.KEPT_FAILURE);
        }
        return effects.stream().allMatch(wentThrough) ? done : done.marked(Mark.DIVERGED);
    }

    /** A record that is done and has no answer keeps its results, from which a retry can make one. */
    public static OperationRecord finished(OperationRecord done, long now) {
        OperationRecord finished = done.withPhase(Phase.FINISHED);
        return RecordState.of(done, now).isListed ? finished : finished.withExpiresAt(now + done.retention());
    }

    /** The answer is kept for what is left of the retention. Returns null if another retry was quicker. */
    public static @Nullable OperationRecord answered(OperationRecord found, Answer answer, long now) {
        return found.phase() == Phase.FINISHED
                ? found.toBuilder()
                        .phase(Phase.DONE)
                        .answer(Payload.of(answer))
                        .retention(Math.min(found.retention(), found.expiresAt() - now))
                        .build()
                : null;
    }

    /** Once it is done and nobody need look at it, only its answer is kept, for its retention. It leaves any other as it is. */
    static OperationRecord tidied(OperationRecord record, long now) {
        return record.phase() == Phase.DONE && RecordState.of(record, now) == RecordState.DONE
                ? record.toBuilder()
                        .entries(EntryLog.EMPTY)
                        .history(History.EMPTY)
                        .forwarded(null)
                        .expiresAt(now + record.retention())
                        .build()
                : record;
    }

    /**
     * The try's record has gone: the store has lost it, or another try has ended it and it has expired. So it never gets its plan
     * back. A success is written again, and whatever else may stand is left to a person. Returns null if nothing does.
     *
     * @param ended what the try would have written, on a clock that is so far ahead of the vacant record's
     */
    public static @Nullable OperationRecord restored(
            OperationRecord vacant, OperationRecord ended, long ahead, long now) {
        if (!ended.hasSucceeded()
                && ended.hold() != Hold.IN_DOUBT
                && ended.effects().isEmpty()) {
            return null;
        }
        Map<String, StepEntry> entries = new LinkedHashMap<>();
        ended.entries()
                .all()
                .forEach(entry -> entries.put(
                        entry.name(), entry.withBeganAt(entry.beganAt() - ahead).withEndedAt(now)));
        return ended.toBuilder()
                .hold(ended.hasSucceeded() ? Hold.FREE : Hold.IN_DOUBT)
                .plan(null)
                .entries(EntryLog.of(List.of(), entries))
                .began(ended.began() - ahead)
                .leaseEnd(now)
                .keptUntil(ended.keptUntil() - ahead)
                .expiresAt(ended.expiresAt() - ahead)
                .pagesUntil(ended.pagesUntil() - ahead)
                .barUntil(vacant.barUntil())
                .build();
    }
}
