package dev.onceguard;

import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/** The behaviour of {@link Idempotent}, for plain code. Results are stored as JSON and read back as the given type. */
public interface IdempotencyGuard {
    /**
     * Runs the work unless it has run for this key, and returns its result or the first one.
     *
     * @throws IdempotencyException if the work neither runs nor replays
     * @throws E what the work threw
     */
    <T extends @Nullable Object, E extends Exception> Result<T> run(
            Operation operation, Class<T> resultType, Work<T, E> work) throws E;

    /** As {@link #run(Operation, Class, Work)}, for a generic result type. */
    <T extends @Nullable Object, E extends Exception> Result<T> run(
            Operation operation, ParameterizedTypeReference<T> resultType, Work<T, E> work) throws E;

    /**
     * Returns the attempt of the innermost guarded work on this thread. Read it before handing work to another thread.
     *
     * @throws IllegalStateException outside guarded work
     */
    Attempt currentAttempt();

    /** Guarded work, which must be over when it returns. */
    @FunctionalInterface
    interface Work<T extends @Nullable Object, E extends Exception> {
        /** Does the work. Throwing frees the key, unless a commit, a timeout or the like shows that it may have had an effect. */
        T run(Attempt attempt) throws E;
    }

    /**
     * What a guarded call gave.
     *
     * @param value what the work returned, now or the first time
     * @param replayed whether the work had run before, and so did not run now
     */
    record Result<T extends @Nullable Object>(T value, boolean replayed) {}
}
