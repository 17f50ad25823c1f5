package dev.onceguard.run;

import dev.onceguard.record.Claim;
import dev.onceguard.store.ClaimResult;
import org.jspecify.annotations.Nullable;

/**
 * The last claim that was made for a submission, and its result.
 *
 * @param journal the journal that the claim was granted, if it was granted one
 */
public record Decision(
        Claim claim, ClaimResult result, @Nullable RunRecord journal) {
    public Decision(Claim claim, ClaimResult result) {
        this(claim, result, null);
    }
}
