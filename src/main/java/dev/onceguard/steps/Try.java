package dev.onceguard.steps;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.IdempotencyException;
import dev.onceguard.OnDuplicate;
import dev.onceguard.RefusalCode;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.OperationRecord.Phase;
import dev.onceguard.record.Ownership;
import dev.onceguard.record.Schedule;
import dev.onceguard.record.Undoing;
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

    /** Null until the run has ended, and once the store has confirmed an end that lets the work's own answer stand. */
    private volatile @Nullable IdempotencyException refusal;
    /** Whether the store has confirmed an end after which no step stands, and none is to come. */
    private volatile boolean emptied;

    Try(Progress progress, Performer performer, GuardEvents events, Origin origin) {
        this.progress = progress;
        this.keeper = progress.keeper;
        this.performer = performer;
        this.events = events;
        this.origin = origin;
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
                        store, record -> Ownership.completed(record, answer, 200, progress::wentThrough, keeper.now()))
                != null;
    }

    @Override
    public boolean isUnchanged() {
        return keeper.isUnchanged();
    }

    @Override
    public CompletableFuture<?> end(Ending whole) {
        if (whole.committed()) {
            return completedFuture(true);
        }
        // The keeper may have to let the answer's bytes go.
        Ending ending = whole.withAnswer(new ClientAnswer(whole.answer().status(), Answer.NONE));
        OperationRecord before = keeper.view();
        Throwable thrown = ending.thrown();
        if (is(thrown, RefusalCode.STORE_UNAVAILABLE)
                ? keeper.isTouched() || ending.leftEffect()
                : keeper.isTouched() && progress.policy.undoes() && !saysWhatToDo(thrown)) {
            refusal = new IdempotencyException(RefusalCode.IN_PROGRESS);
        }
        return keeper.end(
                        ending.verdict() == Verdict.DONE ? whole.answer().stored() : Answer.NONE,
                        (record, answer) -> ended(record, ending, answer),
                        left -> left.ifPresentOrElse(after -> confirmed(before, after, ending), () -> lost(ending)))
                .thenRun(() -> {
                    if (thrown != null
                            && !(thrown instanceof IdempotencyException)
                            && (origin == Origin.BACKGROUND || refusal != null)) {
                        log.warn(
                                "A try of " + progress.policy.type()
                                        + " failed, and no client is told why. Its record is "
                                        + progress.claim.id().opaque(),
                                thrown);
                    }
                });
    }

    private static boolean is(@Nullable Throwable thrown, RefusalCode code) {
        return thrown instanceof IdempotencyException own && own.code() == code;
    }

    private static boolean saysWhatToDo(@Nullable Throwable thrown) {
        return is(thrown, RefusalCode.IN_PROGRESS) || is(thrown, RefusalCode.OUTCOME_UNKNOWN);
    }

    private OperationRecord ended(OperationRecord record, Ending ending, Answer answer) {
        long now = keeper.now();
        boolean background = origin == Origin.BACKGROUND;
        Throwable thrown = ending.thrown();
        OperationRecord tried = thrown == null
                        || (thrown instanceof IdempotencyException
                                && !record.failure().isEmpty())
                ? record
                : record.withFailure(thrown.getClass().getName());
        boolean done = ending.verdict() == Verdict.DONE;
        if (record.phase() == Phase.FORWARD) {
            if (ending.verdict() == Verdict.IN_DOUBT) {
                return Ownership.doubted(tried.withForwarded(ending.forwarded()), now);
            }
            if (done && ending.work() == WorkEnd.RETURNED && record.plan() != null) {
                boolean answered = ending.answer().isSuccess() && (!background || answer.isPresent());
                OperationRecord completed =
                        Ownership.completed(tried, answered ? answer : Answer.NONE, 200, progress::wentThrough, now);
                return answered || progress.policy.onDuplicate() == OnDuplicate.REJECT
                        ? completed
                        : Ownership.finished(completed, now);
            }
            // A kept error would stop the operation that is to finish by itself.
            if (done && (record.plan() == null || record.effects().isEmpty())) {
                return Ownership.completed(tried, answer, ending.answer().status(), progress::wentThrough, now);
            }
        }
        if (ending.leftEffect() && !record.is(OperationRecord.Mark.IN_STEPS) && !progress.policy.debounce()) {
            tried = tried.marked(OperationRecord.Mark.RESIDUE);
        }
        // A client that is told of the failure does not expect the work to go on.
        OperationRecord left = Schedule.failed(
                background || !record.effects().isEmpty() || saysWhatToDo(thrown) ? tried : tried.withPlan(null), now);
        if (left.isUnderWay()) {
            return progress.isStuck(left) ? left.withHold(OperationRecord.Hold.STUCK) : left;
        }
        return done && left.phase() == Phase.FREE && left.round() > 1 ? Undoing.answering(left, answer, now) : left;
    }

    /** An error would send the customer off to pay again, while this payment stands, or is still being finished or undone. */
    private void confirmed(OperationRecord before, OperationRecord after, Ending ending) {
        emptied = after.effects().isEmpty() && after.plan() == null;
        boolean unrendered = before.plan() != null
                && ending.work() == WorkEnd.RETURNED
                && !ending.answer().isSuccess();
        boolean deniesEffect = is(ending.thrown(), RefusalCode.STORE_UNAVAILABLE) && (!emptied || ending.leftEffect());
        if (after.phase() != Phase.UNDOING && after.plan() == null && !unrendered && !deniesEffect) {
            refusal = null;
        }
        Reports.of(before, after, keeper.now(), origin == Origin.BACKGROUND, events);
    }

    private void lost(Ending ending) {
        if (ending.verdict() != Verdict.RELEASED) {
            events.leaseLost(progress.policy.type());
        }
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
