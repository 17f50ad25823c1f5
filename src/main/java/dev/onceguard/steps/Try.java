package dev.onceguard.steps;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.record.Notices;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.OperationRecord.Hold;
import dev.onceguard.record.OperationRecord.Phase;
import dev.onceguard.record.Ownership;
import dev.onceguard.run.ClientAnswer;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.GuardedCall;
import dev.onceguard.run.Keeper;
import dev.onceguard.run.Verdict;
import dev.onceguard.run.WorkEnd;
import dev.onceguard.store.Answer;
import dev.onceguard.store.TransactionalStore;
import java.util.concurrent.CompletableFuture;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** One try at an operation, with steps or without. It turns the try's verdict into what becomes of the record, and of the client's answer. */
@CommonsLog
final class Try implements SteppedRecord {
    /** How it came by its record. */
    enum Origin {
        /** A client's claim has found no run in its way. */
        CLAIM,
        /** A client's claim has taken over from a try that vanished, and may have had an effect outside any step. */
        TAKEOVER,
        BACKGROUND
    }

    private final Progress progress;
    private final Keeper keeper;
    private final Performer performer;
    private final GuardEvents events;
    private final Origin origin;

    /** As its claim has left it. */
    private final Phase firstPhase;

    private final boolean followsPending;

    /** Null until the run has ended, and once the store has confirmed an end that lets the work's own answer stand. */
    private volatile @Nullable IdempotencyException refusal;
    /** Whether its client has been answered, whatever the store has confirmed by then. */
    private volatile boolean answered;

    /** Whether the store has confirmed an end after which no step stands, and none is to come. */
    private volatile boolean emptied;

    Try(Progress progress, Performer performer, GuardEvents events, Origin origin) {
        this.progress = progress;
        this.keeper = progress.keeper;
        this.performer = performer;
        this.events = events;
        this.origin = origin;
        this.firstPhase = keeper.view().phase();
        this.followsPending = keeper.view().is(OperationRecord.Mark.PENDING);
    }

    @Override
    public Progress progress() {
        return progress;
    }

    @Override
    public void hold(CompletableFuture<?> until, BufferBudget.Account account) {
        keeper.keepAlive(until, account);
    }

    @Override
    public @Nullable Object perform(GuardedCall call) throws Throwable {
        return performer.perform(progress, call);
    }

    @Override
    public boolean completeInTransaction(TransactionalStore store, Answer answer) {
        return keeper.writeInTransaction(
                        store,
                        record -> Ownership.completed(record, answer, false, progress::wentThrough, keeper.now()))
                != null;
    }

    @Override
    public boolean isUnchanged() {
        return keeper.isUnchanged();
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The end carries what is noted.
    public CompletableFuture<?> end(Ending whole) {
        if (whole.committed()) {
            return completedFuture(true);
        }
        // The keeper may have to let the answer's bytes go.
        Ending ending = whole.withAnswer(new ClientAnswer(whole.answer().status(), Answer.NONE));
        if (ending.isPending()) {
            keeper.note(record -> record.marked(OperationRecord.Mark.PENDING), null);
        }
        OperationRecord before = keeper.view();
        Throwable thrown = ending.thrown();
        if (ending.work() == WorkEnd.PENDING && !ending.isPending()) {
            // Its own answer would say that it goes on.
            refusal = new IdempotencyException(RefusalCode.OUTCOME_UNKNOWN);
        } else if (is(thrown, RefusalCode.STORE_UNAVAILABLE)
                ? keeper.isTouched() || ending.leftEffect()
                : keeper.isTouched()
                        && (progress.policy.undoes()
                                || before.phase() == Phase.UNDOING
                                || progress.failures.isDecline(thrown))
                        && !saysWhatToDo(thrown)) {
            refusal = new IdempotencyException(RefusalCode.IN_PROGRESS);
        }
        return keeper.end(
                        ending.verdict() == Verdict.DONE ? whole.answer().stored() : Answer.NONE,
                        new Leaving(progress, ending, origin == Origin.BACKGROUND, isAttended()),
                        left -> left.ifPresentOrElse(after -> confirmed(before, after, ending), () -> lost(ending)))
                .thenRun(() -> {
                    answered = true;
                    if (thrown != null
                            && !(thrown instanceof IdempotencyException)
                            && !ending.isPending()
                            && (origin == Origin.BACKGROUND || refusal != null)) {
                        log.warn(
                                "A try of " + progress.policy.type()
                                        + " failed, and no client is told why. Its record is "
                                        + progress.claim.id().opaque(),
                                thrown);
                    }
                });
    }

    private boolean isAttended() {
        return origin != Origin.BACKGROUND && firstPhase == Phase.FORWARD;
    }

    static boolean is(@Nullable Throwable thrown, RefusalCode code) {
        return thrown instanceof IdempotencyException own && own.code() == code;
    }

    static boolean saysWhatToDo(@Nullable Throwable thrown) {
        return is(thrown, RefusalCode.IN_PROGRESS) || is(thrown, RefusalCode.OUTCOME_UNKNOWN);
    }

    /** An error would send the customer off to pay again, while this payment stands, or is still being finished or undone. */
    private void confirmed(OperationRecord before, OperationRecord after, Ending ending) {
        emptied = after.effects().isEmpty() && after.plan() == null;
        boolean unrendered = before.plan() != null
                && ending.work() == WorkEnd.RETURNED
                && !ending.answer().isSuccess();
        boolean deniesEffect = is(ending.thrown(), RefusalCode.STORE_UNAVAILABLE) && (!emptied || ending.leftEffect());
        if (after.hold() == Hold.HALTED || (after.hold() == Hold.STUCK && after.phase() == Phase.UNDOING)) {
            refusal = new IdempotencyException(RefusalCode.OUTCOME_UNKNOWN);
        } else if (ending.work() == WorkEnd.PENDING
                ? ending.isPending()
                : after.phase() != Phase.UNDOING && after.plan() == null && !unrendered && !deniesEffect) {
            refusal = null;
        }
        if (answered && isAttended() && before.plan() != null && !after.isUnderWay()) {
            keeper.amend(
                    found -> Notices.ifUnheard(before, found.record(), Leaving.reason(before, after), found.now()));
        }
        Reports.of(before, after, keeper.now(), origin == Origin.BACKGROUND, events);
    }

    private void lost(Ending ending) {
        if (ending.verdict() != Verdict.RELEASED) {
            events.leaseLost(progress.policy.type());
        }
    }

    @Override
    public boolean followsPending() {
        return followsPending;
    }

    @Override
    public boolean mayHoldEffect() {
        return origin == Origin.TAKEOVER || (keeper.isTouched() && !emptied);
    }

    @Override
    public @Nullable IdempotencyException refusal() {
        IdempotencyException instead = refusal;
        return instead == null || origin == Origin.BACKGROUND ? null : events.refused(progress.policy.type(), instead);
    }
}
