package dev.onceguard.core;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** The calls that one run's work makes through {@code IdempotentRetries} without giving them a key. */
public final class OutboundCalls {
    private final AtomicReference<@Nullable String> lent = new AtomicReference<>();

    /** The name of a step whose code is repeated after a doubt. */
    private volatile @Nullable String repeatedStep;

    private volatile boolean arrived;

    OutboundCalls() {}

    /** A step's own code starts, and its first such call is to carry its derived key. */
    public void lend(String derivedKey, String step, boolean repeated) {
        lent.set(derivedKey);
        repeatedStep = repeated ? step : null;
    }

    /** Returns null if the call must make its key up. It throws if a repeat of the step would then send another. */
    public @Nullable String takeKey() {
        String key = lent.getAndSet(null);
        Assert.state(
                key != null || repeatedStep == null,
                () -> "The step \"" + repeatedStep + "\" may be repeated, and makes a second call with no key, which"
                        + " was not sent. Give each call a step of its own, or a key such as"
                        + " .header(\"Idempotency-Key\", attempt.derivedKey() + \"-2\").");
        return key;
    }

    /** A call may have had its effect under a key that no retry of the work would send again. */
    public void madeUpKeyMayHaveArrived() {
        arrived = true;
    }

    boolean mayHaveArrivedUnderMadeUpKey() {
        return arrived;
    }
}
