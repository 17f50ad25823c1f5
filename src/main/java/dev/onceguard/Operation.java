package dev.onceguard;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;
import lombok.AccessLevel;
import lombok.AllArgsConstructor;
import lombok.Builder;
import lombok.Getter;
import org.jspecify.annotations.Nullable;

/**
 * One submission to {@link IdempotencyGuard}, and how to guard it. It is immutable: each {@code with} method returns a
 * copy. Its settings mean what the attributes of {@link Idempotent} with the same names mean, and have their defaults.
 */
@Getter
@lombok.experimental.Accessors(fluent = true)
@Builder(toBuilder = true, access = AccessLevel.PRIVATE)
@AllArgsConstructor(access = AccessLevel.PRIVATE)
public final class Operation {
    private final String businessType;
    private final @Nullable Object key;
    private final boolean token;
    private final @Nullable Object fingerprint;
    private final OnDuplicate onDuplicate;
    private final OnCrash onCrash;
    private final List<Class<? extends Throwable>> noRetryFor;
    private final @Nullable Duration waitFor;
    private final @Nullable Duration retention;
    private final boolean transactional;

    /** Returns an operation whose key is one value or a list, and the same for every caller. */
    public static Operation of(String businessType, @Nullable Object key) {
        return new Operation(
                requireNonNull(businessType, "businessType"),
                key,
                false,
                null,
                OnDuplicate.REPLAY,
                OnCrash.HOLD,
                List.of(),
                null,
                null,
                false);
    }

    /** Returns an operation that spends the current caller's token. */
    public static Operation ofToken(String businessType, @Nullable String token) {
        return of(businessType, token).toBuilder().token(true).build();
    }

    /** Sets what must match on a repeat. It is compared as JSON. */
    public Operation withFingerprint(Object value) {
        return toBuilder().fingerprint(requireNonNull(value)).build();
    }

    /** Sets what a repeat gets once the work is done. */
    public Operation withOnDuplicate(OnDuplicate choice) {
        return toBuilder().onDuplicate(requireNonNull(choice)).build();
    }

    /** Sets what a repeat gets when the first try vanished. */
    public Operation withOnCrash(OnCrash choice) {
        return toBuilder().onCrash(requireNonNull(choice)).build();
    }

    /** Sets the exceptions after which the effect is unknown. */
    public Operation withNoRetryFor(List<Class<? extends Throwable>> exceptions) {
        return toBuilder().noRetryFor(List.copyOf(exceptions)).build();
    }

    /** Sets how long a duplicate waits for the running try's result. */
    public Operation withWaitFor(Duration patience) {
        return toBuilder().waitFor(requireNonNull(patience)).build();
    }

    /** Sets how long the record is kept after the run. */
    public Operation withRetention(Duration life) {
        return toBuilder().retention(requireNonNull(life)).build();
    }

    /** Sets whether the work and its record commit together. */
    public Operation withTransactional(boolean together) {
        return toBuilder().transactional(together).build();
    }
}
