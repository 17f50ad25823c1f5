package dev.onceguard.interleavings;

import dev.onceguard.OnCrash;
import dev.onceguard.run.Policy;
import java.time.Duration;
import java.util.List;

/**
 * How the checkout is written in one history.
 *
 * @param reruns whether a retry may take over steps whose try has lapsed, with no operator
 * @param fallsBack whether a charge that fails, or cannot be looked up, is made at a second provider
 * @param isHandler whether only a request can make its answer
 * @param declines whether a decline is the step's own to declare, and not one of undoFor
 * @param keyed whether the charge has no lookup, and its provider takes keys
 * @param confirms whether the charge waits for its customer, under finishWithin
 */
record Design(
        Kind kind,
        boolean reruns,
        boolean fallsBack,
        boolean looksUpOrder,
        boolean undoesOrder,
        boolean isHandler,
        boolean declines,
        boolean keyed,
        boolean confirms) {
    enum Kind {
        PLAIN,
        STEPS,
        UNDO_FOR,
        FINISH_WITHIN
    }

    static Design draw(Scheduler dice) {
        List<Kind> kinds =
                List.of(Kind.PLAIN, Kind.STEPS, Kind.STEPS, Kind.UNDO_FOR, Kind.FINISH_WITHIN, Kind.FINISH_WITHIN);
        return new Design(
                kinds.get(dice.upTo(5)),
                dice.chance(75),
                dice.chance(65),
                dice.chance(50),
                dice.chance(50),
                dice.chance(50),
                dice.chance(50),
                dice.chance(35),
                dice.chance(40));
    }

    Policy policy() {
        Policy.PolicyBuilder policy = Policy.of(Checkout.TYPE);
        OnCrash onCrash = reruns ? OnCrash.RERUN : OnCrash.HOLD;
        return switch (kind) {
            case PLAIN -> policy.noRetryFor(List.of(Provider.TimedOut.class)).build();
            case STEPS -> policy.onCrash(onCrash).build();
            case UNDO_FOR ->
                policy.onCrash(onCrash)
                        .undoFor(List.of(Provider.Declined.class))
                        .build();
            case FINISH_WITHIN ->
                policy.undoFor(declines ? List.of() : List.of(Provider.Declined.class))
                        .pendingFor(List.of(Provider.Unconfirmed.class))
                        .finishWithin(Duration.ofSeconds(15))
                        .build();
        };
    }
}
