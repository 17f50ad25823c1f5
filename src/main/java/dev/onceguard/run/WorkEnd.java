package dev.onceguard.run;

import dev.onceguard.store.Stages;

/** How the work ended: the first of a run's three facts. */
public enum WorkEnd {
    RETURNED,
    /** It returned, but what it returned or set says that it failed, as a 4xx status does. */
    REPORTED_FAILURE,
    THREW,
    /** It is presumed to have had some of its effect: another program did it and failed, or it was cancelled halfway. */
    HALF_DONE,
    /** It waits for someone else, and a later try goes on. */
    PENDING,
    /** Nobody can say whether it had its effect. */
    UNKNOWN;

    public static WorkEnd of(Policy policy, Throwable thrown) {
        if (Causes.include(thrown, policy.pendingFor())) {
            return PENDING;
        }
        boolean mayHaveHadEffect = policy.isStep()
                ? !Causes.include(thrown, policy.retryFor())
                : Causes.include(thrown, policy.noRetryFor());
        return mayHaveHadEffect || Stages.cause(thrown) instanceof Error ? UNKNOWN : THREW;
    }
}
