package dev.onceguard.steps;

import static java.util.Objects.requireNonNull;

import dev.onceguard.record.Claim;
import dev.onceguard.record.Found;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.RecordState;
import dev.onceguard.record.Schedule;
import dev.onceguard.run.Keeper;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Resumable;
import dev.onceguard.run.RunRecord;
import dev.onceguard.store.Answer;
import java.util.function.UnaryOperator;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Gives work that has been granted its record the means to run steps over it, and to end it. */
@RequiredArgsConstructor
public final class Grants {
    private final Keeper.Services services;
    private final Performer performer;

    /** For a client's claim, which has found the one record and written the other. */
    public RunRecord granted(Policy policy, Claim claim, Found before, Found own, @Nullable Resumable call) {
        boolean tookOver =
                before.state() == RecordState.LAPSED && !before.record().hasSteps();
        return new Try(
                progress(policy, claim, own, call),
                performer,
                services.events(),
                tookOver ? Try.Origin.TAKEOVER : Try.Origin.CLAIM);
    }

    RunRecord inBackground(Policy policy, Claim claim, Found own) {
        return new Try(progress(policy, claim, own, null), performer, services.events(), Try.Origin.BACKGROUND);
    }

    /** For a retry whose operation has finished with no answer. */
    public RunRecord receipt(Policy policy, Claim claim, Found finished) {
        return new Receipt(progress(policy, claim, finished, null), services.records(), performer);
    }

    private Progress progress(Policy policy, Claim claim, Found found, @Nullable Resumable call) {
        UnaryOperator<OperationRecord> planning = UnaryOperator.identity();
        if (call != null) {
            // A lease must not refer to the call, or a run that has been dropped would never be collected.

            Answer arguments = call.arguments();
            long deadline = found.now() + requireNonNull(policy.finishWithin()).toMillis();
            planning = record -> Schedule.planned(record, arguments, deadline);
        }
        return new Progress(new Keeper(services, claim, found, planning), policy);
    }
}
