package dev.onceguard.run;

/** What becomes of a run's record. */
public enum Verdict {
    /** Repeats get its answer or {@code duplicate}. */
    DONE,
    /** A retry runs. Unless a step may have had its effect, the key is freed and the token put back. */
    RELEASED,
    /** Repeats get {@code outcome_unknown}. */
    IN_DOUBT;

    /** The first rule that fits decides. The evidence is whether work that failed may have left an effect. */
    static Verdict of(Policy policy, WorkEnd work, TransactionEnd transaction, ClientAnswer answer, boolean evidence) {
        if (transaction == TransactionEnd.UNTRACEABLE) {
            return IN_DOUBT;
        }
        if (work == WorkEnd.UNKNOWN
                || transaction == TransactionEnd.UNKNOWN
                || (work == WorkEnd.HALF_DONE && transaction == TransactionEnd.COMMITTED)
                || (transaction == TransactionEnd.UNEXPLAINED && !answer.isClientError())) {
            // A transactional run that did commit has a done record, which a release leaves alone.
            return policy.transactional() || policy.debounce() ? RELEASED : IN_DOUBT;
        }
        if (work == WorkEnd.PENDING) {
            return evidence ? halfDone(policy) : RELEASED;
        }
        // A status that was returned describes the work, and is false if that did not commit. A thrown one is not.
        if (policy.replayFor().contains(answer.status())
                && (work == WorkEnd.THREW || transaction != TransactionEnd.ROLLED_BACK)) {
            return DONE;
        }
        if (work == WorkEnd.HALF_DONE
                || (work == WorkEnd.THREW && transaction == TransactionEnd.COMMITTED && !answer.isClientError())) {
            return halfDone(policy);
        }
        if (work != WorkEnd.RETURNED) {
            return evidence ? halfDone(policy) : RELEASED;
        }
        return transaction == TransactionEnd.ROLLED_BACK ? halfDone(policy) : DONE;
    }

    /** Some of the work's effects stand and others do not, as when it and its transaction disagree. */
    private static Verdict halfDone(Policy policy) {
        return policy.reruns() ? RELEASED : IN_DOUBT;
    }

    /** Whether a transactional run that ended so can still commit, given the right answer. */
    static boolean mayCommit(Policy policy, WorkEnd work) {
        return work == WorkEnd.RETURNED
                || (work == WorkEnd.REPORTED_FAILURE && !policy.replayFor().isEmpty());
    }

    /** Whether a transactional run commits. Its client never sees an error for work that stands, unless that error is kept. */
    static boolean commits(Policy policy, WorkEnd work, ClientAnswer answer) {
        return mayCommit(policy, work)
                && (policy.replayFor().contains(answer.status()) || (work == WorkEnd.RETURNED && answer.isSuccess()));
    }
}
