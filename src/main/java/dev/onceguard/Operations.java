package dev.onceguard;

import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Says what became of a key or a token, and cancels or finishes it. In each method the caller is null for an anonymous one, and for a
 * key that is the same for everyone, as a bean method's is. A computed key is one value or a list, as for {@link Operation#of}.
 *
 * <p>They throw {@code store_unavailable} if the store does not answer, and an IllegalArgumentException for a business type that
 * no annotation, rule or {@code onceguard.business-types} names.
 */
public interface Operations {
    /** Returns nothing if there is no record. That promises nothing, since the request may still be on its way. */
    Optional<Status> status(String businessType, @Nullable String caller, Object key);

    /**
     * Bars a key that has no record or is all undone, for its retention. An operation that is unfinished under {@link
     * Idempotent#finishWithin()} starts to be undone, if it can be. Anything else is left as it is.
     */
    Cancellation cancel(String businessType, @Nullable String caller, Object key);

    /**
     * Has the background go on within a second or two with an operation that is unfinished under {@link Idempotent#finishWithin()},
     * as when a webhook says that its payment is confirmed. It does not wait for that. It is safe to call twice, and while a try
     * is running. Anything else is left as it is.
     *
     * @return as {@link #status}
     */
    Optional<Status> finish(String businessType, @Nullable String caller, Object key);

    /** Where an operation stands. */
    enum State {
        /** A try is under way. */
        RUNNING,
        /** It stopped halfway, and a later try goes on from there. */
        UNFINISHED,
        /** Its steps are being undone. */
        UNDOING,
        /** Nobody knows whether it took effect. */
        IN_DOUBT,
        /** It has ended, and repeats get its answer or {@code duplicate}. */
        DONE,
        /** Nothing of it stands, but a request with its key may still run. */
        UNDONE,
        /** Nothing of it stands, and no request with its key runs. Only this state makes a new key safe. */
        CANCELLED;

        /** Returns the name that clients see, such as {@code in_doubt}. */
        public String code() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /**
     * What is known of an operation, which is never the body of its answer.
     *
     * @param state where it stands
     * @param status that of its stored HTTP response, if it has one
     * @param location that response's {@code Location}, if it has one
     */
    record Status(
            State state, @Nullable Integer status, @Nullable String location) {}

    /**
     * What a cancel gave.
     *
     * @param state where the operation stands now
     * @param accepted whether it is cancelled, or will be once it is undone. If not, nothing has changed
     */
    record Cancellation(State state, boolean accepted) {}
}
