package dev.onceguard;

import java.util.Locale;

/** Why a submission did not run. */
public enum RefusalCode {
    /** No key or token came with it. */
    KEY_MISSING("An idempotency key or token is required."),
    /** The key or token is malformed or too long, or two different ones came. */
    KEY_INVALID("The idempotency key or token is malformed, too long, or given twice with different values."),
    /** A token was asked for an unknown business type, or for none. */
    BUSINESS_TYPE_UNKNOWN("The business type is missing or unknown."),
    /** The token was never issued, has expired, or is for another type or caller. */
    TOKEN_INVALID("The token was not issued for this operation and caller, or has expired. Ask for a new one."),
    /** The first try is still running. */
    IN_PROGRESS("The first submission is still running. Try again shortly."),
    /** The first try is over, and there is no answer to replay. */
    DUPLICATE("This was already submitted."),
    /** The first try vanished or ended in doubt, so its effect may or may not stand. */
    OUTCOME_UNKNOWN("The first submission may or may not have taken effect, so it is not run again."),
    /** The request is past a limit on its size or nesting. */
    REQUEST_TOO_LARGE("The request is too large or too deeply nested."),
    /** The key belongs to a different request. */
    KEY_REUSED("This key was already used for a different request."),
    /** Tokens are being asked for faster than the limit. */
    TOO_MANY_TOKENS("Too many tokens were requested. Try again shortly."),
    /** The store could not vouch for the key, so the work did not start. */
    STORE_UNAVAILABLE("The idempotency store is unavailable. Try again shortly with the same key.");

    private final String description;

    RefusalCode(String description) {
        this.description = description;
    }

    /** Returns the name that clients and metrics see, such as {@code in_progress}. */
    public String code() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Returns what the refusal means, in English. */
    public String description() {
        return description;
    }
}
