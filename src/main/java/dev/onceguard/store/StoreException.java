package dev.onceguard.store;

import org.springframework.core.NestedExceptionUtils;

/** The store did not confirm a step. */
public final class StoreException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final boolean sent;
    private final boolean tooLarge;

    public StoreException(String message, boolean sent) {
        this(message, sent, false);
    }

    private StoreException(String message, boolean sent, boolean tooLarge) {
        super(message, null, false, false);
        this.sent = sent;
        this.tooLarge = tooLarge;
    }

    /** The store could never take a row of this size, so it was not sent. */
    public static StoreException tooLarge(String message) {
        return new StoreException(message, false, true);
    }

    public boolean isTooLarge() {
        return tooLarge;
    }

    /** Keeps only the root cause's text, without any token that a server quoted in it. */
    public static StoreException from(Throwable cause, boolean sent) {
        if (Stages.cause(cause) instanceof StoreException known) {
            return known;
        }
        String text = NestedExceptionUtils.getMostSpecificCause(cause).toString();
        return new StoreException(text.replaceAll("[0-9a-fA-F]{32}", "[hidden]"), sent);
    }

    /** As {@link #from}, for a step that was not sent, whatever the cause says of its own. */
    public static StoreException unsent(Throwable cause) {
        return new StoreException(String.valueOf(from(cause, false).getMessage()), false);
    }

    /** Whether the store may have applied the step, or may yet. */
    public boolean sent() {
        return sent;
    }
}
