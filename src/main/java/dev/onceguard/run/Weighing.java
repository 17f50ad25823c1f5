package dev.onceguard.run;

import dev.onceguard.IdempotencyException;
import dev.onceguard.OnCrash;
import dev.onceguard.store.Stages;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Weighs how one run's work ended against its {@link Evidence}: for the verdict, and for what its client is told. */
@RequiredArgsConstructor
final class Weighing {
    /** A run's three facts, and whether its record knows of an effect. */
    record Facts(WorkEnd work, TransactionEnd transaction, ClientAnswer answer, boolean recordHoldsEffect) {}

    private final Policy policy;
    private final Evidence evidence;

    /** The whole application's exceptions that say that work had no effect. */
    private final List<Class<? extends Throwable>> retryFor;

    /** False for an end that the adapter has judged, such as a backend's. */
    private volatile boolean endedByItself;

    private volatile @Nullable Throwable thrown;
    private volatile boolean refusedInput;
    private volatile boolean declined;

    /** The work has returned, or has thrown this. */
    void workEnded(@Nullable Throwable failure) {
        thrown = failure;
        endedByItself = true;
    }

    void workDeclined() {
        declined = true;
    }

    void workRefusedInput() {
        refusedInput = true;
    }

    @Nullable
    Throwable thrown() {
        return thrown;
    }

    /** Whether the work failed, and may have left an effect that a retry would repeat. */
    boolean showsEffect(WorkEnd work, ClientAnswer answer) {
        return endedByItself
                && work != WorkEnd.RETURNED
                && !saysNoEffect()
                && evidence.showsEffect(thrown, answer.status(), work != WorkEnd.PENDING && isOwnNo(answer));
    }

    /** A refusal is no failure of the work's, and a run that ends in doubt is left as it stands. */
    boolean isUndoneBy(Throwable failure) {
        return (declined || Causes.include(failure, policy.undoFor()))
                && !(failure instanceof IdempotencyException)
                && WorkEnd.of(policy, failure) == WorkEnd.THREW
                && (policy.reruns() || isInRetryFor(failure) || !evidence.showsCall(failure));
    }

    private boolean saysNoEffect() {
        Throwable failure = thrown;
        return failure != null && (isInRetryFor(failure) || isUndoneBy(failure));
    }

    private boolean isInRetryFor(Throwable failure) {
        return Causes.include(failure, policy.retryFor()) || Causes.include(failure, retryFor);
    }

    /** Where the client's answer is not the run's, as for a bean method or a denial, the exception says what it stands for. */
    private boolean isOwnNo(ClientAnswer answer) {
        Throwable failure = thrown;
        return refusedInput
                || answer.isClientError()
                || (failure != null && answer.equals(ClientAnswer.NONE) && OwnNo.is(Stages.cause(failure)));
    }

    /**
     * Returns null where the run knows too little of earlier tries. Under {@code RERUN} and debounce those leave no trace, so
     * only the work's own no speaks for them.
     */
    @Nullable
    Outcome outcome(Verdict verdict, Facts facts) {
        if (verdict == Verdict.DONE) {
            // The work may have succeeded, and only its answer failed.
            boolean truthful = facts.work() == WorkEnd.RETURNED
                    ? facts.answer().isSuccess()
                    : !showsEffect(facts.work(), facts.answer());
            return truthful ? Outcome.DONE : Outcome.UNKNOWN;
        }
        if (verdict == Verdict.RELEASED && facts.work() == WorkEnd.PENDING) {
            return Outcome.PENDING;
        }
        if (verdict == Verdict.IN_DOUBT || mayHaveLeftEffect(facts)) {
            return Outcome.UNKNOWN;
        }
        return (policy.onCrash() == OnCrash.RERUN || policy.debounce()) && !isOwnNo(facts.answer())
                ? null
                : Outcome.FAILED;
    }

    /** Work that is safe to repeat has its key freed even so, and steps and nested calls leave their effects in any case. */
    boolean mayHaveLeftEffect(Facts facts) {
        return !hasFailedCleanly(facts) || leftEffect(facts) || (!policy.transactional() && facts.recordHoldsEffect());
    }

    /** Whether this try may have left one that its record does not show. A release keeps a transactional run from committing. */
    boolean leftEffect(Facts facts) {
        return (!policy.transactional() && !hasFailedCleanly(facts))
                || showsEffect(facts.work(), facts.answer())
                || evidence.showsKeyedEffect(isOwnNo(facts.answer()) || saysNoEffect());
    }

    private boolean hasFailedCleanly(Facts facts) {
        TransactionEnd end = facts.transaction();
        if (policy.transactional()) {
            return end == TransactionEnd.ROLLED_BACK && facts.work() != WorkEnd.UNKNOWN;
        }
        return (facts.work() == WorkEnd.THREW || facts.work() == WorkEnd.REPORTED_FAILURE)
                && (end == TransactionEnd.NONE
                        || end == TransactionEnd.ROLLED_BACK
                        || (end != TransactionEnd.UNKNOWN && facts.answer().isClientError()));
    }
}
