package dev.onceguard.run;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.IdempotencyException;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Forwarded;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.Payload;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Answer;
import dev.onceguard.store.TransactionalStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import lombok.SneakyThrows;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/**
 * The one owner of a run, from its granted claim to the end of its record. It reads in the order that things happen.
 *
 * <p>Three facts settle a run: how the work ended, what became of its transaction, and what the client is answered. They
 * may come in any order and on any thread. Each is written once, so a later report of the same fact is ignored. When the
 * last one is in, {@link Verdict#of} decides and the store is told.
 */
@CommonsLog
public final class Run {
    private final CompletableFuture<WorkEnd> work = new CompletableFuture<>();
    private final CompletableFuture<TransactionEnd> transactionEnd = new CompletableFuture<>();
    private final CompletableFuture<ClientAnswer> answer = new CompletableFuture<>();
    private final CompletableFuture<?> facts = CompletableFuture.allOf(work, transactionEnd, answer);
    private final CompletableFuture<?> stored = facts.thenCompose(known -> settle());

    private final GuardEvents events;
    private final Trace trace;
    private final Policy policy;
    private final Claim claim;
    private final Evidence evidence;
    private final Weighing weighing;

    private final RunTransaction transaction;

    private final RunRecord record;
    private volatile Supplier<@Nullable Forwarded> forwarded = () -> null;
    private volatile @Nullable Verdict decided;

    /** Why the transaction did not commit as it should have. The client gets this in place of the work's answer. */
    private @Nullable Throwable failure;

    Run(
            GuardEvents events,
            Trace trace,
            Policy policy,
            Claim claim,
            Evidence evidence,
            List<Class<? extends Throwable>> retryFor,
            RunRecord record,
            Function<Run, RunTransaction> transactions) {
        this.events = events;
        this.trace = trace;
        this.policy = policy;
        this.claim = claim;
        this.evidence = evidence;
        this.weighing = new Weighing(policy, evidence, retryFor);
        this.record = record;
        this.transaction = transactions.apply(this);
    }

    // 1. The work runs.

    @Nullable
    Object perform(GuardedCall call) throws Throwable {
        try {
            start(call);
            return call.returned(this, proceed(call));
        } catch (Throwable e) {
            // The work's own exception is known by now. Any other leaves its end unseen.
            workEnded(WorkEnd.UNKNOWN);
            call.threw(this);
            throw e;
        }
    }

    /** The claim has given its connection back before a transaction takes one, so a run never needs two. */
    private void start(GuardedCall call) {
        try {
            forwarded = call::forwarded;
            record.hold(stored, call.account());
            transaction.begin();
            call.starting(this);
        } catch (Throwable e) {
            workEnded(WorkEnd.THREW);
            end();
            throw e;
        }
    }

    private @Nullable Object proceed(GuardedCall call) throws Throwable {
        Runnable leave = enter();
        try {
            Object result = record.perform(call);
            transaction.flush();
            return result;
        } catch (Throwable e) {
            workThrew(e);
            throw e;
        } finally {
            leave.run();
        }
    }

    /** Makes this thread the work's, and returns what undoes that. */
    public Runnable enter() {
        Runnable leaveTrace = trace.enter();
        Runnable leaveAttempt = CurrentWork.enter(new CurrentWork.Entry(this, () -> record.attempt(), evidence, trace));
        return () -> {
            leaveAttempt.run();
            leaveTrace.run();
        };
    }

    // 2. The three facts come in.

    /** As {@link RunTransaction#methodReturned}. */
    public void methodReturned() {
        transaction.methodReturned();
    }

    /** The test says whether what the work returned reports a failure. */
    public void workReturned(BooleanSupplier failed) {
        weigh(null);
        workEnded(() -> failed.getAsBoolean() ? WorkEnd.REPORTED_FAILURE : WorkEnd.RETURNED, null);
    }

    /** The work has returned, and has turned its input down, as a form that is shown again with its errors has. */
    public void workRefused() {
        weighing.workRefusedInput();
        workReturned(() -> true);
    }

    /** If the exception came out of a step or a nested guarded call, what it says of a commit is for that one's record. */
    public void workThrew(Throwable thrown) {
        evidence.tellOuterWork(thrown);
        weigh(thrown);
        workEnded(() -> WorkEnd.of(policy, thrown), evidence.isOwn(thrown) ? thrown : null);
    }

    private void weigh(@Nullable Throwable thrown) {
        if (!work.isDone()) {
            weighing.workEnded(thrown);
        }
    }

    public void workEnded(WorkEnd end) {
        workEnded(() -> end, null);
    }

    private void workEnded(Supplier<WorkEnd> how, @Nullable Throwable thrown) {
        try {
            if (work.complete(how.get())) {
                transaction.workEnded(work.join(), thrown);
                closeTransaction();
            }
        } catch (Throwable e) {
            work.complete(WorkEnd.UNKNOWN);
            abort(e);
        }
    }

    public void transactionEnded(TransactionEnd end) {
        transactionEnd.complete(end);
    }

    /** The stored form is asked for only if a repeat can get it. */
    public void answered(int status, Supplier<Answer> storedForm) {
        Answer kept = Answer.NONE;
        try {
            if (!answer.isDone() && policy.stores(status)) {
                kept = storedForm.get();
            }
        } catch (Throwable e) {
            if (policy.transactional()) {
                abort(e);
            }
            log.warn("An answer of " + policy.type() + " cannot be stored: "
                    + e.getClass().getName());
        }
        answered(new ClientAnswer(status, kept));
    }

    /** The client gets something else than the application's answer to the work, such as a timeout. */
    public void answerLost() {
        answered(ClientAnswer.NONE);
    }

    private void answered(ClientAnswer given) {
        try {
            answer.complete(given);
            closeTransaction();
        } catch (Throwable e) {
            abort(e);
        }
    }

    // 3. A transactional run commits or rolls back, on the thread that opened its transaction.

    /** A failure rolls back at once, so that what an exception handler writes is not rolled back with it. */
    private void closeTransaction() {
        WorkEnd end = work.getNow(null);
        if (end == null || (Verdict.mayCommit(policy, end) && !answer.isDone())) {
            return;
        }
        if (Verdict.commits(policy, end, answer.getNow(ClientAnswer.NONE))) {
            transaction.commit();
        } else {
            transaction.rollBack();
        }
    }

    private void abort(Throwable cause) {
        failure = cause;
        try {
            transaction.rollBack();
        } finally {
            transactionEnded(TransactionEnd.UNKNOWN);
        }
    }

    // 4. With the last fact, the verdict goes to the store.

    /** If this throws, the lease is no longer renewed, and the record is in doubt once that has lapsed. */
    private CompletableFuture<?> settle() {
        boolean stands = transaction.committedRecord();
        Verdict verdict = stands
                ? Verdict.DONE
                : Verdict.of(
                        policy,
                        work.join(),
                        transactionEnd.join(),
                        answer.join(),
                        weighing.showsEffect(work.join(), answer.join()));
        String outcome = verdict == Verdict.DONE && work.join() == WorkEnd.RETURNED
                ? "executed"
                : verdict == Verdict.RELEASED && work.join() == WorkEnd.PENDING ? "pending" : "failed";
        decided = verdict;
        events.ended(policy, verdict, outcome);
        trace.end(outcome);
        return record.end(new RunRecord.Ending(
                        verdict,
                        stands,
                        verdict != Verdict.DONE && weighing.leftEffect(facts()),
                        work.join(),
                        answer.join(),
                        weighing.thrown(),
                        forwarded.get()))
                .thenRun(() -> {
                    if (verdict == Verdict.RELEASED && !weighing.mayHaveLeftEffect(facts())) {
                        evidence.tellOuterWorkThatNothingStands();
                    }
                });
    }

    private Weighing.Facts facts() {
        return new Weighing.Facts(work.join(), transactionEnd.join(), answer.join(), record.mayHoldEffect());
    }

    // 5. The adapter leaves.

    /**
     * The one way out, which an adapter takes whatever has happened. It waits until the store has the verdict, unless that
     * still depends on async work or on the caller's transaction. It throws what a failed commit threw, or the {@link #refusal}.
     */
    @SneakyThrows
    public void end() {
        endWithoutWaiting().join();
        Throwable instead = failure != null ? failure : refusal();
        if (instead != null) {
            throw instead;
        }
    }

    /** As {@link RunRecord#refusal}. */
    public @Nullable IdempotencyException refusal() {
        return record.refusal();
    }

    /** As {@link #end}, for a thread that must not block. The stage never fails. */
    public CompletableFuture<?> endWithoutWaiting() {
        answerLost();
        return whenStored();
    }

    /** Completes once the store has been told, or at once while a fact is missing. It never fails. */
    public CompletableFuture<?> whenStored() {
        return work.isDone() && transactionEnd.isDone() && answer.isDone()
                ? stored.handle((told, failed) -> true)
                : completedFuture(true);
    }

    // What adapters and transactions may ask.

    public Policy policy() {
        return policy;
    }

    public Claim claim() {
        return claim;
    }

    public RunRecord record() {
        return record;
    }

    public Evidence evidence() {
        return evidence;
    }

    /** Whether this exception of its work's has the steps undone, as one of {@code undoFor} or as a step's decline. */
    public boolean isUndoneBy(Throwable thrown, boolean isDecline) {
        if (isDecline) {
            weighing.workDeclined();
        }
        return weighing.isUndoneBy(thrown);
    }

    /** Ask once it is stored. It is null while a fact is missing, and where the run cannot speak for earlier tries. */
    public @Nullable Outcome outcome() {
        Verdict verdict = decided;
        return verdict == null
                        || (verdict == Verdict.RELEASED && work.join() != WorkEnd.PENDING && record.followsPending())
                ? null
                : weighing.outcome(verdict, facts());
    }

    /** Null while the work goes on. */
    public @Nullable WorkEnd workEnd() {
        return work.getNow(null);
    }

    /** Null while a fact is missing. */
    public @Nullable Verdict verdict() {
        return decided;
    }

    public boolean isAnswered() {
        return answer.isDone();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The action reports to this run, which never throws at it.
    public void whenAnswered(Runnable action) {
        answer.thenRun(action);
    }

    /** As {@link RunRecord#completeInTransaction}. Call it only once the client's answer is known. */
    public boolean completeInTransaction(TransactionalStore store) {
        return record.completeInTransaction(store, answer.join().stored());
    }

    /** The record that this run will have once its caller's transaction commits; null unless only that is missing. */
    public @Nullable OperationRecord uncommitted() {
        Submission first = claim.submission();
        return workEnd() == WorkEnd.RETURNED && answer.isDone() && !transactionEnd.isDone()
                ? OperationRecord.done(
                                first.id(),
                                first.request(),
                                first.sender(),
                                claim.retention().toMillis())
                        .spender(first.spender())
                        .answer(Payload.of(answer.join().stored()))
                        .build()
                : null;
    }
}
