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

    /** Creates a refusal whose message is the code's description. */
    public IdempotencyException(RefusalCode code) {
        this(code, code.description());
    }

    /** Creates a refusal whose message clients see in place of the code's description. */
    public IdempotencyException(RefusalCode code, String message) {
        super(message, null, false, false);
        this.code = requireNonNull(code, "code");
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
