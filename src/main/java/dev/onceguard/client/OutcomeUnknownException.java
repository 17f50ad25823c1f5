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

    OutcomeUnknownException(String key, String reason, @Nullable Throwable cause) {
        super("The request may or may not have taken effect: " + reason + ". Do not send it with a new key.", cause);
        this.key = key;
    }

    /** Returns the {@code Idempotency-Key} that every try carried. */
    public String key() {
        return key;
    }
}
