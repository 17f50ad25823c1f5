package dev.onceguard.store;

import static dev.onceguard.store.RecordState.IN_DOUBT;
import static dev.onceguard.store.RecordState.RUNNING;
import static dev.onceguard.store.RecordState.SPENT;

import dev.onceguard.RefusalCode;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Submission;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Every change of a record, as a pure function of what the store holds. A store writes the change only if it still holds that,
 * and otherwise asks again. Each is safe to apply twice. {@link Store} says what each is for.
 *
 * <p>An attempt that was released is barred, in case one of its calls is still on its way. Each store remembers that in its own
 * way, and is asked only where it matters.
 */
public final class Transitions {
    /** The caller's result, and what to write; null for nothing. */
    public record Change<T>(T result, @Nullable Slot next) {
        static <T> Change<T> none(T result) {
            return new Change<>(result, null);
        }
    }

    private Transitions() {}

    public static Change<Boolean> issue(Slot found, Slot.Token token) {
        return new Change<>(true, found instanceof Slot.Empty ? token : null);
    }

    public static Change<ClaimResult> claim(Slot found, Claim claim, BooleanSupplier barred) {
        Change<ClaimResult> change = bid(found, claim);
        return change.next() != null && barred.getAsBoolean() ? Change.none(ClaimResult.TOO_LATE) : change;
    }

    /** The result of a claim that may write nothing, as when it is told what it met. One that would write is refused. */
    public static ClaimResult meet(Slot found, Claim claim) {
        return claim(found, claim, () -> true).result();
    }

    private static Change<ClaimResult> bid(Slot found, Claim claim) {
        Submission submission = claim.submission();
        if (found instanceof Slot.Owned run) {
            return unlessAnothers(run.spender(), run.request(), submission, () -> contest(run, claim));
        }
        if (found instanceof Slot.Done done) {
            return unlessAnothers(
                    done.spender(), done.request(), submission, () -> Change.none(new ClaimResult.Done(done.answer())));
        }
        if (found instanceof Slot.Versioned) {
            return Change.none(ClaimResult.JOURNALED);
        }
        if (found instanceof Slot.Unreadable) {
            return Change.none(ClaimResult.UNREADABLE);
        }
        if (!claim.id().isToken()) {
            return grant(opened(claim));
        }
        if (found instanceof Slot.Token token && submission.maySpend(token.value())) {
            return grant(opened(claim).withRefund(lasting(token, claim.tokenTtl())));
        }
        return Change.none(ClaimResult.NO_SUCH_TOKEN);
    }

    private static Change<ClaimResult> unlessAnothers(
            String spender, Digest request, Submission submission, Supplier<Change<ClaimResult>> otherwise) {
        if (!spender.equals(submission.spender())) {
            return Change.none(ClaimResult.NO_SUCH_TOKEN);
        }
        return request.matches(submission.request()) ? otherwise.get() : Change.none(ClaimResult.KEY_REUSED);
    }

    /** Whether it is the token of another caller, spent or not. */
    public static boolean isAnothers(Slot found, Submission asked) {
        if (found instanceof Slot.Token token) {
            return !asked.maySpend(token.value());
        }
        return found instanceof Slot.Owned run
                ? !run.spender().equals(asked.spender())
                : found instanceof Slot.Done done && !done.spender().equals(asked.spender());
    }

    private static Change<ClaimResult> contest(Slot.Owned run, Claim claim) {
        if (run.is(claim.state(), claim.owner())) {
            return Change.none(new ClaimResult.Granted(run.attempt().number()));
        }
        if (!run.isUnsettled()) {
            return Change.none(
                    run.state() == SPENT ? new ClaimResult.Refused(RefusalCode.DUPLICATE) : ClaimResult.IN_PROGRESS);
        }
        return claim.mode() == Claim.Mode.RERUN && run.state() == RUNNING
                ? grant(opened(claim, run.attempt().number() + 1).withRefund(run.refund()))
                : Change.none(ClaimResult.OUTCOME_UNKNOWN);
    }

    private static Change<ClaimResult> grant(Slot.Owned run) {
        return new Change<>(new ClaimResult.Granted(run.attempt().number()), run);
    }

    /** The record of a first attempt. */
    public static Slot.Owned opened(Claim claim) {
        return opened(claim, 1);
    }

    public static Slot.Owned opened(Claim claim, int number) {
        String spender = claim.submission().spender();
        return new Slot.Owned(
                claim.state(),
                new RecordView.Attempted(claim.stored(), claim.owner(), number, claim.startedAt()),
                spender,
                claim.lease().toMillis(),
                claim.lifeMillis(),
                claim.retention().toMillis(),
                new Slot.Token(spender, claim.tokenTtl().toMillis()));
    }

    public static Change<Boolean> renew(Slot found, Claim claim) {
        if (found instanceof Slot.Versioned journal && journal.isHeldBy(claim.owner())) {
            return new Change<>(
                    true,
                    journal.withLease(claim.lease().toMillis()).withLife(Math.max(journal.life(), claim.lifeMillis())));
        }
        return found instanceof Slot.Owned run && run.is(RUNNING, claim.owner())
                ? new Change<>(true, run.withLease(claim.lease().toMillis()).withLife(claim.lifeMillis()))
                : Change.none(false);
    }

    /** A null answer leaves the record in doubt. */
    public static Change<Boolean> end(Slot found, Claim claim, @Nullable Answer answer, BooleanSupplier barred) {
        if (found instanceof Slot.Owned run && run.is(RUNNING, claim.owner())) {
            return new Change<>(true, ended(run, answer));
        }
        Slot anew = ended(opened(claim), answer);
        if (answer != null && found instanceof Slot.Versioned journal && journal.isHeldBy(claim.owner())) {
            return new Change<>(true, anew);
        }
        if (found instanceof Slot.Empty || found instanceof Slot.Token) {
            return barred.getAsBoolean() ? Change.none(false) : new Change<>(true, anew);
        }
        boolean sentBefore = found instanceof Slot.Done done
                ? anew.equals(new Slot.Done(done.request(), done.spender(), done.answer(), anew.life()))
                : answer == null && found instanceof Slot.Owned run && run.is(IN_DOUBT, claim.owner());
        return Change.none(sentBefore);
    }

    public static Slot ended(Slot.Owned run, @Nullable Answer answer) {
        return answer == null
                ? run.withState(IN_DOUBT).withLife(run.retention())
                : new Slot.Done(run.request(), run.spender(), answer, run.retention());
    }

    /** The store must also bar the owner, whatever this finds. */
    public static Change<Boolean> release(Slot found, UUID owner, Duration leastTokenLife) {
        return found instanceof Slot.Owned run && (run.is(RUNNING, owner) || run.is(SPENT, owner))
                ? new Change<>(true, freed(run, leastTokenLife))
                : Change.none(true);
    }

    /** A null answer frees the record. */
    public static Change<Boolean> resolve(Slot found, UUID owner, @Nullable Answer answer) {
        return found instanceof Slot.Owned run
                        && run.isUnsettled()
                        && run.owner().equals(owner)
                ? new Change<>(true, answer == null ? freed(run, Duration.ZERO) : ended(run, answer))
                : Change.none(false);
    }

    /** Time may have passed since the slot was seen, and its lease may have been renewed. */
    public static Change<Boolean> swap(Slot found, Slot seen, Slot next) {
        return identity(found).equals(identity(seen)) ? new Change<>(true, next) : Change.none(false);
    }

    private static Object identity(Slot slot) {
        if (slot instanceof Slot.Versioned versioned) {
            return versioned.version();
        }
        if (slot instanceof Slot.Owned run) {
            return List.of(run.state(), run.owner());
        }
        if (slot instanceof Slot.Done done) {
            return List.of(done.request(), done.spender());
        }
        return slot instanceof Slot.Token token ? token.value() : slot;
    }

    private static Slot freed(Slot.Owned run, Duration leastTokenLife) {
        return run.attempt().submission().id().isToken() ? lasting(run.refund(), leastTokenLife) : Slot.EMPTY;
    }

    private static Slot.Token lasting(Slot.Token token, Duration least) {
        return new Slot.Token(token.value(), Math.max(token.life(), least.toMillis()));
    }
}
