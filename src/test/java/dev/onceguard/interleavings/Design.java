package dev.onceguard.interleavings;

import dev.onceguard.run.Policy;
import java.time.Duration;
import java.util.List;

/**
 * How the checkout is written in one history.
 *
 * @param fallsBack whether a charge that fails, or cannot be looked up, is made at a second provider
 * @param isHandler whether only a request can make its answer
 */
record Design(Kind kind, boolean fallsBack, boolean looksUpOrder, boolean undoesOrder, boolean isHandler) {
    enum Kind {
        PLAIN,
        STEPS,
        UNDO_FOR,
        FINISH_WITHIN
    }

    static Design draw(Scheduler dice) {
        return new Design(Kind.values()[Math.min(dice.upTo(4), 3)], dice.chance(50), dice.chance(50), dice.chance(50), dice.chance(50));
    }

    Policy policy() {
        Policy.PolicyBuilder policy = Policy.of(Checkout.TYPE);
        return switch (kind) {
            case PLAIN -> policy.noRetryFor(List.of(Provider.TimedOut.class)).build();
            case STEPS -> policy.build();
            case UNDO_FOR -> policy.undoFor(List.of(Provider.Declined.class)).build();
            case FINISH_WITHIN -> policy.undoFor(List.of(Provider.Declined.class)).finishWithin(Duration.ofSeconds(15)).build();
        };
    }
}
