package dev.onceguard;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Issues business-typed tokens, and lets each pass once. A token belongs to the caller who asked for it. */
public interface TokenGenerator {
    /**
     * Issues a token that lives for {@code onceguard.token-ttl}.
     *
     * @throws IdempotencyException {@code business_type_unknown}, {@code too_many_tokens} or {@code store_unavailable}
     */
    TokenResult generatorToken(@Nullable String businessType);

    /** Issues a token that lives for the given time, from 1 ms to 3650 days. */
    TokenResult generatorToken(@Nullable String businessType, Duration timeToLive);

    /**
     * Spends a token of any type, in one atomic step.
     *
     * @throws IdempotencyException {@code key_missing}, {@code key_invalid}, {@code token_invalid}, {@code
     *     store_unavailable}, or {@code duplicate}, which does not say that the first spender's work succeeded
     */
    SpentToken checkAndDeleteToken(@Nullable String token);

    /** Spends a token only if it is of the given type; one of another type is {@code token_invalid} and stays unspent. */
    SpentToken checkAndDeleteToken(@Nullable String token, String businessType);

    /**
     * Puts a token back after its work failed, with a fresh time to live. It is safe to call twice. If the store is
     * down, it returns normally and is retried in the background.
     */
    void resetToken(SpentToken spent);
}
