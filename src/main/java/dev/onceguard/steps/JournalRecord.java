package dev.onceguard.steps;

import dev.onceguard.IdempotencyException;
import dev.onceguard.OnDuplicate;
import dev.onceguard.RefusalCode;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.record.Journal;
import dev.onceguard.record.Ownership;
import dev.onceguard.record.Schedule;
import dev.onceguard.record.Undoing;
import dev.onceguard.record.store.JournalKeeper;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.GuardedCall;
import dev.onceguard.run.PlainRecord;
import dev.onceguard.run.Verdict;
import dev.onceguard.run.WorkEnd;
import dev.onceguard.store.Answer;
import dev.onceguard.store.TransactionalStore;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** The record of a try that has steps. It turns the try's verdict into what becomes of the journal, and of the client's answer. */
@CommonsLog
@RequiredArgsConstructor
final class JournalRecord implements SteppedRecord {
    private final Progress progress;

    /** The same try as a record of format 1, which is what a journal ends as if nobody need look at it. */
    private final PlainRecord plain;

    private final Supplier<Performer> performer;
    private final GuardEvents events;

    /** Whether it runs with no client. */
    private final boolean background;

    /** Null until the run has ended, and once the store has confirmed an end that lets the work's own answer stand. */
    private volatile @Nullable IdempotencyException refusal;

    /** Whether the store has confirmed an end after which no step stands, and none is to come. */
    private volatile boolean emptied;

    @Override
    public Progress progress() {
        return progress;
    }

    @Override
    public void hold(CompletableFuture<?> until, BufferBudget.Account account) {
        plain.hold(until, account);
    }

    @Override
    public @Nullable Object perform(GuardedCall call) throws Throwable {
        return performer.get().perform(progress, call);
    }

    @Override
    public boolean completeInTransaction(TransactionalStore store, Answer answer) {
        return plain.completeInTransaction(store, answer);
    }

    @Override
    public CompletableFuture<?> end(Ending ending) {
        JournalKeeper keeper = progress.keeper;
        if (!keeper.isTouched() || ending.committed()) {
            return plain.end(ending);
        }
        Journal before = keeper.view();
        Throwable thrown = ending.thrown();
        if (progress.policy.undoes() && !saysWhatToDo(thrown)) {
            refusal = new IdempotencyException(RefusalCode.IN_PROGRESS);
        }
        Journal expected = ended(before, ending);
        // A step's commit may have gone through unseen, so only the store can say that a failure stands over no effect.
        CompletableFuture<?> stored = expected.phase() == Journal.Phase.DONE
                        && !expected.isOpen()
                        && ending.work() == WorkEnd.RETURNED
                        && ending.answer().isSuccess()
                        && !keeper.mayOweLateResult()
                ? keeper.complete(applied -> plain.complete(ending.answer().stored(), applied.andThen(own -> {
                    if (own) {
                        confirmed(before, expected, ending);
                    }
                })))
                : keeper.end(journal -> ended(journal, ending), after -> confirmed(before, after, ending));
        return stored.thenRun(() -> {
            if (thrown != null && !(thrown instanceof IdempotencyException) && (background || refusal != null)) {
                log.warn(
                        "A try of " + progress.policy.type() + " failed, and no client is told why. Its record is "
                                + progress.claim.id().opaque(),
                        thrown);
            }
        });
    }

    private static boolean saysWhatToDo(@Nullable Throwable thrown) {
        return thrown instanceof IdempotencyException own
                && (own.code() == RefusalCode.IN_PROGRESS || own.code() == RefusalCode.OUTCOME_UNKNOWN);
    }

    private Journal ended(Journal journal, Ending ending) {
        long now = progress.keeper.now();
        Throwable thrown = ending.thrown();
        Journal tried = thrown == null
                        || (thrown instanceof IdempotencyException
                                && !journal.failure().isEmpty())
                ? journal
                : journal.withFailure(thrown.getClass().getName());
        Answer answer = ending.answer().stored();
        boolean done = ending.verdict() == Verdict.DONE;
        if (journal.phase() == Journal.Phase.FORWARD) {
            if (ending.verdict() == Verdict.IN_DOUBT) {
                return Ownership.doubted(tried, now);
            }
            if (done && ending.work() == WorkEnd.RETURNED && journal.plan() != null) {
                boolean answered = ending.answer().isSuccess() && (!background || answer.isPresent());
                Journal completed =
                        Ownership.completed(tried, answered ? answer : Answer.NONE, 200, progress::wentThrough, now);
                return answered || progress.policy.onDuplicate() == OnDuplicate.REJECT
                        ? completed
                        : Ownership.finished(completed, now);
            }
            // A kept error would stop the operation that is to finish by itself.
            if (done && (journal.plan() == null || journal.effects().isEmpty())) {
                return Ownership.completed(tried, answer, ending.answer().status(), progress::wentThrough, now);
            }
        }
        // A client that is told of the failure does not expect the work to go on.
        Journal left = Schedule.failed(
                background || !journal.effects().isEmpty() || saysWhatToDo(thrown) ? tried : tried.withPlan(null), now);
        if (left.isUnderWay()) {
            return progress.isStuck(left) ? left.withHold(Journal.Hold.STUCK) : left;
        }
        return done && left.phase() == Journal.Phase.UNDONE ? Undoing.answering(left, answer, now) : left;
    }

    /** An error would send the customer off to pay again, while this payment stands, or is still being finished or undone. */
    private void confirmed(Journal before, Journal after, Ending ending) {
        boolean unrendered = before.plan() != null
                && ending.work() == WorkEnd.RETURNED
                && !ending.answer().isSuccess();
        if (after.phase() != Journal.Phase.UNDOING && after.plan() == null && !unrendered) {
            refusal = null;
        }
        emptied = after.effects().isEmpty() && after.plan() == null;
        Reports.of(before, after, background, events);
    }

    @Override
    public boolean mayHoldEffect() {
        return progress.keeper.isTouched() ? !emptied : plain.mayHoldEffect();
    }

    @Override
    public @Nullable IdempotencyException refusal() {
        IdempotencyException instead = refusal;
        return instead == null || background ? null : events.refused(progress.policy.type(), instead);
    }
}
