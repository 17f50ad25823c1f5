package dev.onceguard.run;

import org.jspecify.annotations.Nullable;

/** The calls that one run's work makes through {@code IdempotentRetries}. */
public final class OutboundCalls {
    /** A step's derived key, which one call may carry. A step is repeated if its code runs again after a doubt. */
    private record Loan(String key, String step, boolean repeated) {}

    private @Nullable Loan loan;
    private boolean sentByHand;
    private boolean lentOut;

    private volatile boolean arrived;
    private volatile boolean arrivedUnderMadeUpKey;

    OutboundCalls() {}

    /** A step's own code starts, and its first call with no key is to carry its derived key. */
    public synchronized void lend(String derivedKey, String step, boolean repeated) {
        loan = new Loan(derivedKey, step, repeated);
    }

    /**
     * Returns the key for a call that has this one, or null if it must make one up. It throws if two calls would share a step's
     * key, or if a repeat of the step would send another.
     */
    public synchronized @Nullable String keyFor(@Nullable String given) {
        Loan step = loan;
        if (step == null || (given != null && !given.equals(step.key()))) {
            return given;
        }
        boolean second = lentOut || (given == null && sentByHand);
        Misuse.unless(
                !second || (given == null && !step.repeated()),
                () -> "The step \"" + step.step() + "\" makes a second call with no key of its own, which was not"
                        + " sent. Give each call a step of its own, or a key such as"
                        + " .header(\"Idempotency-Key\", attempt.derivedKey() + \"-2\").");
        if (second) {
            return null;
        }
        sentByHand = given != null;
        lentOut = given == null;
        return step.key();
    }

    /** A call may have had its effect. If its key was made up, no retry of the work would send that again. */
    public void mayHaveArrived(boolean madeUp) {
        arrived = true;
        if (madeUp) {
            arrivedUnderMadeUpKey = true;
        }
    }

    public boolean mayHaveArrived() {
        return arrived;
    }

    boolean mayHaveArrivedUnderMadeUpKey() {
        return arrivedUnderMadeUpKey;
    }
}
