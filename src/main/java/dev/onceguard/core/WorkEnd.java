package dev.onceguard.core;

import dev.onceguard.client.OutcomeUnknownException;
import dev.onceguard.store.Stages;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** How the work ended: the first of a run's three facts. */
public enum WorkEnd {
    RETURNED,
    /** It returned, but what it returned or set says that it failed, as a 4xx status does. */
    REPORTED_FAILURE,
    THREW,
    /** It is presumed to have had some of its effect: another program did it and failed, or it was cancelled halfway. */
    HALF_DONE,
    /** Nobody can say whether it had its effect. */
    UNKNOWN;

    static WorkEnd of(Policy policy, Throwable thrown, boolean fromStep) {
        Throwable own = Stages.cause(thrown);
        List<Class<? extends Throwable>> retryFor = policy.retryFor();
        boolean mayHaveHadEffect =
                retryFor != null ? !Causes.include(thrown, retryFor) : Causes.include(thrown, policy.noRetryFor());
        return mayHaveHadEffect
                        || own instanceof Error
                        || (!fromStep && (isGivenUp(own) || Causes.of(thrown).anyMatch(WorkEnd::isUnrepeatableCall)))
                ? UNKNOWN
                : THREW;
    }

    /** Neither {@code cancel} nor {@code orTimeout} stops the work behind a future, so it may still be running. */
    private static boolean isGivenUp(Throwable thrown) {
        return thrown instanceof CancellationException
                || (thrown instanceof TimeoutException
                        && Stream.of(thrown.getStackTrace()).anyMatch(frame -> frame.getClassName()
                                .equals("java.util.concurrent.CompletableFuture$Timeout")));
    }

    /** A rerun would make that call under another key. Its name comes first, since its superclass is in spring-web. */
    private static boolean isUnrepeatableCall(Throwable thrown) {
        return thrown.getClass().getName().equals("dev.onceguard.client.OutcomeUnknownException")
                && ((OutcomeUnknownException) thrown).keyWasGenerated();
    }
}
