package dev.onceguard.run;

import dev.onceguard.record.Claim;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Starts the run of work that its record has granted. */
@RequiredArgsConstructor
public final class Runner {
    private final GuardEvents events;
    private final Transactions transactions;
    /** The whole application's exceptions that say that work had no effect. */
    private final List<Class<? extends Throwable>> retryFor;

    /** Throws an IllegalArgumentException if the policy's transaction cannot be had. */
    public void check(Policy policy, @Nullable WorkMethod method) {
        transactions.check(policy, method);
    }

    /** For a try in the background. */
    public @Nullable Object perform(Policy policy, Claim claim, RunRecord record, GuardedCall call, Trace trace)
            throws Throwable {
        return perform(policy, claim, record, call, trace, Evidence.ofCall(policy), transactions);
    }

    public @Nullable Object perform(
            Policy policy,
            Claim claim,
            RunRecord record,
            GuardedCall call,
            Trace trace,
            Evidence evidence,
            Transactions callers)
            throws Throwable {
        return new Run(events, trace, policy, claim, evidence, retryFor, record, run -> callers.of(run, call.method()))
                .perform(call);
    }
}
