package dev.onceguard;

import dev.onceguard.IdempotencyGuard.Work;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/**
 * Runs the effects of guarded work so that each is remembered. If the work fails afterwards, its retry gets the results
 * of the steps that are done, and goes on from there.
 *
 * <p>Steps block, and belong to the work's own thread. Where the work runs unguarded, a step simply runs.
 */
public interface Steps {
    /**
     * Runs the step unless an earlier try of this operation has, and returns its result or the stored one. The attempt that
     * the work gets is the step's own: its derived key covers the type, the caller, the key and the step's name.
     *
     * @throws IdempotencyException if the step neither runs nor has a result. Let it rise, and the client gets it
     * @throws IllegalStateException outside guarded work, inside another step or an open transaction, under {@code
     *     debounce}, or if this run has had a step of that name
     * @throws E what the work threw, unchanged
     */
    <T extends @Nullable Object, E extends Exception> T run(Step<T> step, Work<T, E> work) throws E;

    /** As {@link #run}, for work that returns nothing. If the step has a lookup, whatever that finds means "done". */
    <E extends Exception> void runWithoutResult(Step<?> step, Action<E> action) throws E;

    /**
     * Gives what the source gives, or what it gave on an earlier try. It is for what has no effect and may change: an id, a clock,
     * a read or a check. The value is stored as JSON with the next step or with success, so a try that stops before either asks
     * again. It needs no undo, and is never in doubt.
     *
     * @param name as a step's, and unlike any step's
     * @throws IllegalStateException where {@link #run} would, and for a value that does not come back whole from JSON
     * @throws E what the source threw, unchanged
     */
    default <T extends @Nullable Object, E extends Exception> T remember(
            String name, Class<T> type, Source<T, E> source) throws E {
        return remember(name, ParameterizedTypeReference.<T>forType(type), source);
    }

    /** As {@link #remember(String, Class, Source)}, for a generic type. */
    <T extends @Nullable Object, E extends Exception> T remember(
            String name, ParameterizedTypeReference<T> type, Source<T, E> source) throws E;

    /** Makes or reads a value, and has no effect. */
    @FunctionalInterface
    interface Source<T extends @Nullable Object, E extends Exception> {
        /** Returns the value. */
        T get() throws E;
    }

    /** The work of a step that has no result. */
    @FunctionalInterface
    interface Action<E extends Exception> {
        /** Does the work, which must be over when it returns. */
        void run(Attempt attempt) throws E;
    }
}
