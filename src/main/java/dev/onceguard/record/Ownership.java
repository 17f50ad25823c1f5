package dev.onceguard.record;

import dev.onceguard.record.Journal.Hold;
import dev.onceguard.record.Journal.Mark;
import dev.onceguard.record.Journal.Phase;
import dev.onceguard.store.Answer;
import dev.onceguard.store.ClaimResult;
import dev.onceguard.store.Slot;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** How a try gets a journal, keeps it and lets it go. Each is a pure function that is safe to apply twice. */
public final class Ownership {
    /** The claim's result, and what to write; null for nothing. */
    public record Bid(ClaimResult result, @Nullable Journal next) {
        static Bid of(ClaimResult result) {
            return new Bid(result, null);
        }
    }

    private Ownership() {}

    /** The journal that takes the place of the claim's own record of format 1. It lasts for that life at least. */
    public static Journal opened(Slot.Owned run, Claim claim, Duration life, long now) {
        int number = run.attempt().number();
        return renewed(
                Journal.builder()
                        .submission(claim.submission())
                        .startedAt(claim.startedAt())
                        .refund(run.refund())
                        .phase(Phase.FORWARD)
                        .marks(number > 1 ? Set.of(Mark.BARS_OLD_STEPS) : Set.of())
                        .keptUntil(now + life.toMillis())
                        .round(1)
                        .tries(number)
                        .failure("")
                        .entries(EntryLog.EMPTY)
                        .answer(Payload.NONE)
                        .hold(Hold.RUNNING)
                        .owner(claim.owner())
                        .build(),
                claim,
                now);
    }

    /** A new round lasts for that life at least. A handler that finished in the background is granted with no write. */
    public static Bid bid(Journal found, Claim claim, Duration life, long now) {
        Submission asked = claim.submission();
        if (!found.submission().spender().equals(asked.spender())) {
            return Bid.of(ClaimResult.NO_SUCH_TOKEN);
        }
        if (found.isUnbound(now)) {
            return granted(taken(
                    found.toBuilder()
                            .submission(asked)
                            .phase(Phase.FORWARD)
                            .failure("")
                            .answer(Payload.NONE)
                            .keptUntil(now + life.toMillis())
                            .build(),
                    claim,
                    now));
        }
        if (found.phase() == Phase.CANCELLED) {
            return Bid.of(new ClaimResult.Cancelled());
        }
        if (!found.submission().request().matches(asked.request())) {
            return Bid.of(ClaimResult.KEY_REUSED);
        }
        if (!found.isUnderWay()) {
            return Bid.of(
                    found.phase() == Phase.FINISHED
                            ? new ClaimResult.Granted(found.tries())
                            : new ClaimResult.Done(found.answer().bytes()));
        }
        if (found.isHeldBy(claim.owner())) {
            return granted(renewed(found, claim, now));
        }
        if (found.isRunning(now)) {
            return Bid.of(ClaimResult.IN_PROGRESS);
        }
        if (found.hold() == Hold.IN_DOUBT || (found.hasLapsed(now) && claim.mode() != Claim.Mode.RERUN)) {
            return Bid.of(ClaimResult.OUTCOME_UNKNOWN);
        }
        return granted(taken(found, claim, now));
    }

    private static Bid granted(Journal next) {
        return new Bid(new ClaimResult.Granted(next.tries()), next);
    }

    static Journal taken(Journal found, Claim claim, long now) {
        return renewed(
                Schedule.heedingDeadline(abandoned(found, now), now)
                        .withHold(Hold.RUNNING)
                        .withOwner(claim.owner())
                        .withTries(found.tries() + 1),
                claim,
                now);
    }

    /** Applies the change and renews the lease, or returns null if the journal is no longer the claim's. */
    public static @Nullable Journal asOwner(Journal found, Claim claim, long now, UnaryOperator<Journal> change) {
        return found.isHeldBy(claim.owner()) ? change.apply(renewed(found, claim, now)) : null;
    }

    private static Journal renewed(Journal journal, Claim claim, long now) {
        return journal.toBuilder()
                .retention(claim.retention().toMillis())
                .leaseEnd(now + claim.lease().toMillis())
                .expiresAt(Math.max(journal.keptUntil(), now + claim.lifeMillis()))
                .build();
    }

    /** Its owner has let go or lapsed, and with that any call of its own has ended, as far as anyone can know. */
    static Journal abandoned(Journal journal, long now) {
        long end = Math.min(journal.leaseEnd(), now);
        Journal next = journal.toBuilder()
                .hold(Hold.FREE)
                .leaseEnd(end)
                .expiresAt(Math.max(journal.keptUntil(), end + journal.retention()))
                .build();
        for (StepEntry entry : journal.effects()) {
            next = entry.endedAt() == StepEntry.UNDER_WAY ? next.with(entry.withEndedAt(end)) : next;
        }
        return next;
    }

    /** The verdict "released". The operation is unfinished if a step may have had an effect, or if the background is to go on. */
    public static Journal released(Journal journal, long now) {
        Journal free = abandoned(journal, now);
        if (!free.effects().isEmpty()) {
            return free.marked(Mark.REPORTED);
        }
        if (free.phase() == Phase.UNDOING) {
            return Undoing.ended(free, now);
        }
        if (free.plan() != null) {
            return free;
        }
        return free.round() > 1 ? Undoing.emptied(free, now) : free.withPhase(Phase.FREED);
    }

    public static Journal doubted(Journal journal, long now) {
        return abandoned(journal, now).withHold(Hold.IN_DOUBT);
    }

    /** The verdict "done", for a try that went through the steps which pass the test, and answered with this status. */
    public static Journal completed(
            Journal journal, Answer answer, int status, Predicate<StepEntry> wentThrough, long now) {
        List<StepEntry> effects = journal.effects();
        Journal done = abandoned(journal, now).endedAs(Phase.DONE).withAnswer(Payload.of(answer));
        if (status >= 500 && !effects.isEmpty()) {
            done = done.marked(Mark.KEPT_FAILURE);
        }
        return effects.stream().allMatch(wentThrough) ? done : done.marked(Mark.DIVERGED);
    }

    /** A journal that is done and has no answer keeps its results, from which a retry can make one. */
    public static Journal finished(Journal done, long now) {
        Journal finished = done.withPhase(Phase.FINISHED);
        return done.isOpen() ? finished : finished.withExpiresAt(now + done.retention());
    }

    /** Returns null if another retry was quicker. */
    public static @Nullable Journal answered(Journal found, Answer answer) {
        return found.phase() == Phase.FINISHED ? found.withPhase(Phase.DONE).withAnswer(Payload.of(answer)) : null;
    }
}
