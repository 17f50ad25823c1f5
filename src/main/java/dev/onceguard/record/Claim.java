package dev.onceguard.record;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.Store;
import java.time.Duration;
import java.util.UUID;
import lombok.With;

/**
 * One attempt's bid to run a submission.
 *
 * @param stored what a store writes for the submission, which differs where its fingerprint is sealed
 * @param owner unique to this attempt
 * @param tokenTtl the least time to live that a token gets when it is put back
 * @param startedAt epoch milliseconds on the application's clock, for operators only
 * @param answerRoom how many bytes of a stored answer the claimant is ready to receive
 */
public record Claim(
        Submission submission,
        Submission stored,
        UUID owner,
        @With Mode mode,
        Duration lease,
        Duration retention,
        @With Duration tokenTtl,
        long startedAt,
        @With int answerRoom) {
    /** The room that every claim has. */
    public static final int SMALL_ANSWER = 16 * 1024;

    public enum Mode {
        /** Runs under a lease, and leaves a lapsed run alone. */
        HOLD,
        /** Runs under a lease, and takes a lapsed run over. */
        RERUN,
        /** Spends a token by hand, with no lease and no later completion. */
        SPEND
    }

    /** A claim whose submission is stored as it is. */
    public Claim(
            Submission submission,
            UUID owner,
            Mode mode,
            Duration lease,
            Duration retention,
            Duration tokenTtl,
            long startedAt,
            int answerRoom) {
        this(submission, submission, owner, mode, lease, retention, tokenTtl, startedAt, answerRoom);
    }

    /** The same attempt, as it runs one of its steps. */
    public Claim forStep(String name) {
        return new Claim(submission.step(name), owner, mode, lease, retention, tokenTtl, startedAt, answerRoom);
    }

    public RecordId id() {
        return submission.id();
    }

    /** The state in which this claim writes its record. */
    public RecordState state() {
        return mode == Mode.SPEND ? RecordState.SPENT : RecordState.RUNNING;
    }

    /** A marker never outlives the record that it stands in for, so markers cannot crowd records out. */
    public Duration markerLife() {
        return Duration.ofMillis(Math.min(Store.MARKER_LIFE.toMillis(), lifeMillis()));
    }

    /** How long the record lives from a claim or a renewal. */
    public long lifeMillis() {
        return (mode == Mode.SPEND ? 0 : lease.toMillis()) + retention.toMillis();
    }
}
