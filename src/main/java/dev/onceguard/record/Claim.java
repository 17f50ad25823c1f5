package dev.onceguard.record;

import dev.onceguard.store.RecordId;
import java.time.Duration;
import java.util.UUID;
import lombok.With;
import org.jspecify.annotations.Nullable;

/**
 * One attempt's bid to run a submission.
 *
 * @param owner unique to this attempt
 * @param mayBeNew false for a key so old that its record may have expired
 * @param unsettledLife how long its record is kept while that is not settled
 * @param tokenTtl the least time to live that a token gets when it is put back
 * @param startedAt epoch milliseconds on the application's clock, for operators only
 */
public record Claim(
        @With Submission submission,
        @Nullable Forwarded forwarded,
        UUID owner,
        Mode mode,
        boolean mayBeNew,
        Duration lease,
        Duration retention,
        Duration unsettledLife,
        Duration tokenTtl,
        long startedAt) {
    public enum Mode {
        /** Runs under a lease, and leaves a lapsed run alone. */
        HOLD,
        /** Runs under a lease, and takes a lapsed run over. */
        RERUN,
        /** The same, for work whose effects are all in steps. */
        IN_STEPS,
        /** Spends a token by hand, with no lease and no later end. */
        SPEND
    }

    /** The same attempt, as it runs one of its steps. A step may be new however old its key is. */
    public Claim forStep(String name) {
        return new Claim(
                submission.step(name),
                forwarded,
                owner,
                mode,
                true,
                lease,
                retention,
                unsettledLife,
                tokenTtl,
                startedAt);
    }

    public RecordId id() {
        return submission.id();
    }
}
