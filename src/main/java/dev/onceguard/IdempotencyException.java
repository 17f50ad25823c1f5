package dev.onceguard;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Optional;

/**
 * A refusal: the work did not start. Spring MVC answers it as a problem response. It is an expected outcome, so it
 * carries no stack trace, and its message never holds a key or a token.
 */
public final class IdempotencyException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    // The shortest wait that a Retry-After header can express.
    private static final Duration RETRY_AFTER = Duration.ofSeconds(1);

    /** The reason. */
    private final RefusalCode code;

    /** Whether the key was cancelled. */
    private final boolean cancelled;

    /** Creates a refusal whose message is the code's description. */
    public IdempotencyException(RefusalCode code) {
        this(code, code.description());
    }

    /** Creates a refusal whose message clients see in place of the code's description. */
    public IdempotencyException(RefusalCode code, String message) {
        this(code, message, false);
    }

    private IdempotencyException(RefusalCode code, String message, boolean cancelled) {
        super(message, null, false, false);
        this.code = requireNonNull(code, "code");
        this.cancelled = cancelled;
    }

    /** Creates the {@code duplicate} that a {@linkplain Operations#cancel cancelled} key gets. */
    public static IdempotencyException ofCancelled() {
        return new IdempotencyException(
                RefusalCode.DUPLICATE,
                "This was cancelled, and nothing of it stands. Send it again with a new key.",
                true);
    }

    /** Returns whether the key was cancelled, so that nothing of its work stands and a new key is safe. */
    public boolean cancelled() {
        return cancelled;
    }

    /** Returns why the work did not start. */
    public RefusalCode code() {
        return code;
    }

    /** Returns whether the same submission can succeed later with nobody stepping in. */
    public boolean retryable() {
        return code == RefusalCode.IN_PROGRESS
                || code == RefusalCode.TOO_MANY_TOKENS
                || code == RefusalCode.STORE_UNAVAILABLE;
    }

    /** Returns how long to wait before trying again; empty unless {@link #retryable()}. */
    public Optional<Duration> retryAfter() {
        return retryable() ? Optional.of(RETRY_AFTER) : Optional.empty();
    }
}
