package dev.onceguard.interleavings;

import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import dev.onceguard.record.Claim;
import dev.onceguard.record.Ownership;
import dev.onceguard.record.StepRules;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import lombok.With;
import org.jspecify.annotations.Nullable;

/**
 * The checkout that is explored, and the bounds. Time is in ticks, and both the lease and the provider's lateness are one.
 *
 * @param faults how many crashes, lost replies and failed calls one history may have. Pauses are free
 * @param lag what the charge's lookup is told of the provider's lateness
 * @param checksOwner false takes the ownership check out
 * @param finishWithin 0 for a checkout that neither undoes nor finishes by itself
 */
@With
record Rules(int tries, int faults, int ticks, int lag, boolean checksOwner, int finishWithin) {
    static final int LATENESS = 1;
    static final String RESERVE = "reserve";
    static final String CHARGE = "charge";
    static final String SAVE = "save";

    /** The stock honours keys, the provider ignores them and can be searched, and the order commits with its entry. */
    List<StepRules> steps() {
        return Stream.of(
                        Step.of(RESERVE).withOnCrash(OnCrash.RERUN).withUndo((made, attempt) -> {}),
                        Step.of(CHARGE)
                                .withLookup(attempt -> Optional.empty(), Duration.ofMillis(lag))
                                .withUndo((made, attempt) -> {}),
                        Step.of(SAVE).withTransactional(true))
                .map(step -> StepRules.of(step, false, Duration.ZERO))
                .toList();
    }

    boolean finishes() {
        return finishWithin > 0;
    }

    @Nullable
    Journal asOwner(Journal found, Claim claim, long now, UnaryOperator<Journal> change) {
        return Ownership.asOwner(
                checksOwner ? found : found.withOwner(claim.owner()).withHold(Journal.Hold.RUNNING),
                claim,
                now,
                change);
    }
}
