package dev.onceguard;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;
import lombok.AccessLevel;
import lombok.Builder;
import org.jspecify.annotations.Nullable;

/**
 * One submission to {@link IdempotencyGuard}, and how to guard it. It is immutable: each {@code with} method returns a
 * copy. Its settings mean what the attributes of {@link Idempotent} with the same names mean, and have their defaults.
 */
@Builder(toBuilder = true, access = AccessLevel.PRIVATE)
public final class Operation {
    private final String businessType;
    private final @Nullable Object key;
    private final boolean token;
    private final @Nullable Object fingerprint;
    private final OnDuplicate onDuplicate;
    private final OnCrash onCrash;
    private final List<Class<? extends Throwable>> noRetryFor;
    private final List<Class<? extends Throwable>> retryFor;
    private final @Nullable Duration waitFor;
    private final @Nullable Duration retention;
    private final boolean transactional;
    private final List<Class<? extends Throwable>> undoFor;

    private Operation(
            String businessType,
            @Nullable Object key,
            boolean token,
            @Nullable Object fingerprint,
            OnDuplicate onDuplicate,
            OnCrash onCrash,
            List<Class<? extends Throwable>> noRetryFor,
            List<Class<? extends Throwable>> retryFor,
            @Nullable Duration waitFor,
            @Nullable Duration retention,
            boolean transactional,
            List<Class<? extends Throwable>> undoFor) {
        this.undoFor = undoFor;
        this.businessType = businessType;
        this.key = key;
        this.token = token;
        this.fingerprint = fingerprint;
        this.onDuplicate = onDuplicate;
        this.onCrash = onCrash;
        this.noRetryFor = noRetryFor;
        this.retryFor = retryFor;
        this.waitFor = waitFor;
        this.retention = retention;
        this.transactional = transactional;
    }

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
                List.of(),
                null,
                null,
                false,
                List.of());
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

    /** Sets the exceptions which say that the work had no effect, and free the key even after a commit or a timeout. */
    public Operation withRetryFor(List<Class<? extends Throwable>> exceptions) {
        return toBuilder().retryFor(List.copyOf(exceptions)).build();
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

    /** Sets the exceptions that make the work's steps be undone. */
    public Operation withUndoFor(List<Class<? extends Throwable>> exceptions) {
        return toBuilder().undoFor(List.copyOf(exceptions)).build();
    }

    /** Returns the business type. */
    public String businessType() {
        return businessType;
    }

    /** Returns the key or the token. */
    public @Nullable Object key() {
        return key;
    }

    /** Returns whether the key is a server-issued token. */
    public boolean token() {
        return token;
    }

    /** Returns what must match on a repeat, or null if the key alone decides. */
    public @Nullable Object fingerprint() {
        return fingerprint;
    }

    /** Returns what a repeat gets once the work is done. */
    public OnDuplicate onDuplicate() {
        return onDuplicate;
    }

    /** Returns what a repeat gets when the first try vanished. */
    public OnCrash onCrash() {
        return onCrash;
    }

    /** Returns the exceptions after which the effect is unknown. */
    public List<Class<? extends Throwable>> noRetryFor() {
        return noRetryFor;
    }

    /** Returns the exceptions which say that the work had no effect. */
    public List<Class<? extends Throwable>> retryFor() {
        return retryFor;
    }

    /** Returns how long a duplicate waits, or null if it does not. */
    public @Nullable Duration waitFor() {
        return waitFor;
    }

    /** Returns how long the record is kept, or null for {@code onceguard.retention}. */
    public @Nullable Duration retention() {
        return retention;
    }

    /** Returns whether the work and its record commit together. */
    public boolean transactional() {
        return transactional;
    }

    /** Returns the exceptions that make the work's steps be undone. */
    public List<Class<? extends Throwable>> undoFor() {
        return undoFor;
    }
}
