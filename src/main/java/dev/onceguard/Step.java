package dev.onceguard;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Type;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import lombok.AccessLevel;
import lombok.Builder;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/**
 * One effect of guarded work, such as a charge, and what a retry does if nobody knows whether it happened. It is
 * immutable: each {@code with} method returns a copy.
 *
 * <p>A step that throws, or whose instance dies, is presumed to have had its effect. With none of the settings here, a
 * retry then gets {@code outcome_unknown} until an operator settles the step.
 *
 * @param <T> its result, which is stored as JSON
 */
@Builder(toBuilder = true, access = AccessLevel.PRIVATE)
public final class Step<T extends @Nullable Object> {
    private static final Pattern NAME = Pattern.compile("\\P{Cc}{1,255}");

    private final String name;
    private final Type resultType;
    private final List<Class<? extends Throwable>> retryFor;
    private final List<Class<? extends Throwable>> declineFor;
    private final @Nullable Lookup<T> lookup;
    private final @Nullable Duration lag;
    private final OnCrash onCrash;
    private final boolean transactional;
    private final @Nullable Undo<T> undo;

    private Step(
            String name,
            Type resultType,
            List<Class<? extends Throwable>> retryFor,
            List<Class<? extends Throwable>> declineFor,
            @Nullable Lookup<T> lookup,
            @Nullable Duration lag,
            OnCrash onCrash,
            boolean transactional,
            @Nullable Undo<T> undo) {
        this.name = name;
        this.resultType = resultType;
        this.retryFor = retryFor;
        this.declineFor = declineFor;
        this.lookup = lookup;
        this.lag = lag;
        this.onCrash = onCrash;
        this.transactional = transactional;
        this.undo = undo;
    }

    /**
     * Returns a step with a result.
     *
     * @param name 1 to 255 characters and no control character. It must be unique within a run and the same on each retry,
     *     and may carry an id, as in {@code "ship:" + line.id()}
     */
    public static <T extends @Nullable Object> Step<T> of(String name, Class<T> resultType) {
        return of(name, ParameterizedTypeReference.<T>forType(resultType));
    }

    /** As {@link #of(String, Class)}, for a generic result type. */
    public static <T extends @Nullable Object> Step<T> of(String name, ParameterizedTypeReference<T> resultType) {
        if (name.isBlank() || !NAME.matcher(name).matches()) {
            throw new IllegalArgumentException("A step's name must have 1 to 255 characters, and no control character");
        }
        return new Step<>(name, resultType.getType(), List.of(), List.of(), null, null, OnCrash.HOLD, false, null);
    }

    /** Returns a step with no result, for {@link Steps#runWithoutResult}. */
    public static Step<@Nullable Void> of(String name) {
        return of(name, Void.class);
    }

    /** Sets the exceptions, thrown or as a cause, which mean that the step had no effect. A retry runs it again. */
    public Step<T> withRetryFor(List<Class<? extends Throwable>> exceptions) {
        return toBuilder().retryFor(List.copyOf(exceptions)).build();
    }

    /**
     * Sets the exceptions, thrown or as a cause, which are a final no. That call had no effect. If the exception leaves the
     * work, earlier steps are undone and the client gets it, or a person is called if they cannot be. It says nothing of an
     * earlier call that is in doubt, which needs a lookup or a person.
     */
    public Step<T> withDeclineFor(List<Class<? extends Throwable>> exceptions) {
        return toBuilder().declineFor(List.copyOf(exceptions)).build();
    }

    /** Sets how a retry finds out whether an earlier try had its effect. Its lag is two minutes. */
    public Step<T> withLookup(Lookup<T> finder) {
        return toBuilder().lookup(requireNonNull(finder)).lag(null).build();
    }

    /**
     * As {@link #withLookup(Lookup)}, with the longest that the provider takes to show a call. An empty lookup is believed only if it started
     * this long after the step's last call ended or lapsed. Until then the retry gets {@code in_progress}.
     */
    public Step<T> withLookup(Lookup<T> finder, Duration delay) {
        if (delay.isNegative() || delay.toDays() > 3650) {
            throw new IllegalArgumentException("A lookup's lag must be from 0 to 3650 days");
        }
        return toBuilder().lookup(requireNonNull(finder)).lag(delay).build();
    }

    /**
     * {@link OnCrash#RERUN} says that the step is safe to call again with the same derived key, and then gives the first call's
     * result. That settles a doubt, also before an undo, and supplies a result that could not be stored. It applies for the
     * operation's retention from the step's first call, since a provider need keep a key no longer.
     */
    public Step<T> withOnCrash(OnCrash choice) {
        return toBuilder().onCrash(requireNonNull(choice)).build();
    }

    /**
     * Sets whether the step runs in a transaction, whose rollback means that it had no effect. In the JDBC store's database its
     * record commits with it. Elsewhere a crash, or a commit whose result is unknown, leaves the step or its undo in doubt.
     */
    public Step<T> withTransactional(boolean together) {
        return toBuilder().transactional(together).build();
    }

    /**
     * Sets how the effect is taken back, after a decline, and under {@link Idempotent#undoFor()} and {@link
     * Idempotent#finishWithin()}. A step with
     * no undo is a point of no return: once it may have had its effect, nothing is undone. A step that has nothing to undo
     * says so with an empty one.
     */
    public Step<T> withUndo(Undo<T> action) {
        return toBuilder().undo(requireNonNull(action)).build();
    }

    /** Returns the name. */
    public String name() {
        return name;
    }

    /** Returns the type that a stored result is read back as. */
    public Type resultType() {
        return resultType;
    }

    /** Returns the exceptions which mean that the step had no effect. */
    public List<Class<? extends Throwable>> retryFor() {
        return retryFor;
    }

    /** Returns the exceptions which are a final no. */
    public List<Class<? extends Throwable>> declineFor() {
        return declineFor;
    }

    /** Returns the lookup, or null if it has none. */
    public @Nullable Lookup<T> lookup() {
        return lookup;
    }

    /** Returns the lookup's lag, or null if none was given. */
    public @Nullable Duration lag() {
        return lag;
    }

    /** Returns what a retry does when the outcome is unknown and there is no lookup. */
    public OnCrash onCrash() {
        return onCrash;
    }

    /** Returns whether it runs in a transaction. */
    public boolean transactional() {
        return transactional;
    }

    /** Returns the undo, or null if it has none. */
    public @Nullable Undo<T> undo() {
        return undo;
    }

    /** Takes a step's effect back. */
    @FunctionalInterface
    public interface Undo<T extends @Nullable Object> {
        /**
         * Is tried until it returns, and may run twice, even at once.
         *
         * @param result the step's result, which is null under {@link Steps#runWithoutResult}
         * @param attempt has a derived key of the undo's own
         */
        void undo(T result, Attempt attempt) throws Exception;
    }

    /** Finds the effect of an earlier try, for example by asking a provider about the derived key. */
    @FunctionalInterface
    public interface Lookup<T extends @Nullable Object> {
        /**
         * Returns the step's result if the effect happened, or an empty {@code Optional} to have the step run. If it throws,
         * the outcome stays unknown, and the next retry asks again.
         */
        Optional<? extends T> find(Attempt attempt) throws Exception;
    }
}
