package dev.onceguard.client;

import org.jspecify.annotations.Nullable;
import org.springframework.web.client.RestClientException;

/**
 * The request may or may not have taken effect. {@linkplain KeyStatus Ask about it or cancel it}, or send the same request later with the same
 * {@link #key()}. A new key could do the work twice.
 */
public final class OutcomeUnknownException extends RestClientException {
    private static final long serialVersionUID = 1L;

    /** Kept out of the message, because messages are logged and a key can fetch its answer. */
    private final String key;

    /** Whether the caller set no key. */
    private final boolean keyWasGenerated;

    OutcomeUnknownException(String key, String reason, @Nullable Throwable cause) {
        this(key, false, reason, cause);
    }

    private OutcomeUnknownException(String key, boolean keyWasGenerated, String reason, @Nullable Throwable cause) {
        super("The request may or may not have taken effect: " + reason + ". Do not send it with a new key.", cause);
        this.key = key;
        this.keyWasGenerated = keyWasGenerated;
    }

    static OutcomeUnknownException ofGeneratedKey(String key, String reason, @Nullable Throwable cause) {
        return new OutcomeUnknownException(key, true, reason, cause);
    }

    /** Returns the {@code Idempotency-Key} that every try carried. */
    public String key() {
        return key;
    }

    /**
     * Returns whether the interceptor made the key, so that the same code would send another. Guarded work that throws
     * such an exception outside a step is held in doubt, and does not free its own key.
     */
    public boolean keyWasGenerated() {
        return keyWasGenerated;
    }
}
