package dev.onceguard;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;
import lombok.AccessLevel;
import lombok.AllArgsConstructor;
import lombok.Getter;
import lombok.With;
import org.jspecify.annotations.Nullable;

/**
 * One submission to {@link IdempotencyGuard}, and how to guard it. It is immutable, and its settings mean what the
 * attributes of {@link Idempotent} with the same names mean.
 */
@Getter
@lombok.experimental.Accessors(fluent = true)
@AllArgsConstructor(access = AccessLevel.PRIVATE)
public final class Operation {
    private final String businessType;
    private final @Nullable Object key;
    private final boolean token;

    @With
    private final @Nullable Object fingerprint;

    @With
    private final OnDuplicate onDuplicate;

    @With
    private final OnCrash onCrash;

    @With
    private final List<Class<? extends Throwable>> noRetryFor;

    @With
    private final @Nullable Duration waitFor;

    @With
    private final @Nullable Duration retention;

    @With
    private final boolean transactional;

    /** Returns an operation with default settings, whose key is one value or a list, and the same for every caller. */
    public static Operation of(String businessType, @Nullable Object key) {
        return create(businessType, key, false);
    }

    /** Returns an operation with default settings that spends the current caller's token. */
    public static Operation ofToken(String businessType, @Nullable String token) {
        return create(businessType, token, true);
    }

    private static Operation create(String businessType, @Nullable Object key, boolean token) {
        return new Operation(
                requireNonNull(businessType, "businessType"),
                key,
                token,
                null,
                OnDuplicate.REPLAY,
                OnCrash.HOLD,
                List.of(),
                null,
                null,
                false);
    }
}
