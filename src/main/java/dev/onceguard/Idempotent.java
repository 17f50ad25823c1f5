package dev.onceguard;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a method once for each key, however often it is called, and gives a repeat the first answer.
 *
 * <p>On a controller class it guards the POST and PATCH handlers that have none of their own.
 *
 * <p>Binding, validation and {@code @PreAuthorize} come before the guard, and {@code @Transactional} after it. As with
 * those, a bean's call to itself would not be guarded, so it stops start-up, as does any annotation that cannot take
 * effect. Durations are written as in properties, such as {@code "5s"}, and may be {@code ${placeholders}}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE, ElementType.ANNOTATION_TYPE})
public @interface Idempotent {
    /** The business type: 1 to 64 letters, digits, underscores, dots or hyphens. Methods that share it share records. */
    String value();

    /**
     * Says that the bean methods of this business type are one operation, so that a key which ran one skips the others.
     * Unless each of them says so, they stop start-up. Handlers need not: their path is part of their request.
     */
    boolean shared() default false;

    /** Whether a handler demands a token from {@link TokenGenerator} instead of a key that the client chose. */
    boolean token() default false;

    /**
     * Computes the key: SpEL over the arguments, {@code #caller} and beans, giving one plain value or a list of them. A null
     * or blank part is {@code key_missing}. On a handler the key belongs to the caller; elsewhere it is the same for everyone.
     */
    String key() default "";

    /** With {@link #key()}: SpEL for what must match on a repeat, compared as JSON. Without it the key alone decides. */
    String fingerprint() default "";

    /**
     * Instead of a key: the same caller's same request is refused while it runs, and for this long after it succeeded. It
     * never replays or holds. It is a convenience for clients that send no key, and not the guarantee that a key gives.
     */
    String debounce() default "";

    /** Whether a call without a key is refused. If false, it runs unguarded. */
    boolean required() default true;

    /** What a repeat gets once the work is done. */
    OnDuplicate onDuplicate() default OnDuplicate.REPLAY;

    /** What {@code in_progress} and {@code duplicate} say: text, or a {@code MessageSource} code in braces. */
    String message() default "";

    /** What a repeat gets when the first try vanished. */
    OnCrash onCrash() default OnCrash.HOLD;

    /** Exceptions, thrown or as a cause, after which the effect is unknown. They leave the record in doubt. */
    Class<? extends Throwable>[] noRetryFor() default {};

    /**
     * Exceptions, thrown or as a cause, that say the work had no effect. They free the key even after a commit, a timeout or
     * a broken connection, which would otherwise leave the record in doubt. They add to {@code onceguard.retry-for}.
     */
    Class<? extends Throwable>[] retryFor() default {};

    /**
     * Error statuses whose response is kept and replayed like a success, and so does not free the key: {@code "402"}, or
     * {@code {"4xx", "5xx"}} for all. It covers what the handler returns and what an exception handler renders, but no
     * refusal of the guard's own. It is for HTTP handlers only.
     */
    String[] replayFor() default {};

    /** How long a duplicate waits for the running try's answer before it gets {@code in_progress}. */
    String waitFor() default "";

    /** How long the record is kept after the run. The default is {@code onceguard.retention}. */
    String retention() default "";

    /**
     * Whether to commit the work and its record, answer included, in one transaction of the JDBC store's database. It
     * implies {@link OnCrash#RERUN}, and is for work whose effects outside that database are none or safe to repeat.
     * For tests it also runs on the memory store, where the record and the work are not atomic.
     */
    boolean transactional() default false;

    /**
     * Exceptions, thrown or as a cause, that make the work's {@link Step#withUndo steps be undone}, newest first. The client
     * gets the exception once all is undone, and {@code in_progress} until then. A later try has new derived keys. It is for
     * methods whose work is over when they return.
     */
    Class<? extends Throwable>[] undoFor() default {};

    /**
     * Has the operation end even if its client never returns. Its arguments are stored, and any instance that has the method
     * takes up what has failed or crashed. Once this time has run out, it is undone if it can be. It is for methods
     * whose parameters are plain data and whose every effect is in a {@link Step}. A try that fails with evidence of an effect outside
     * any step is in doubt, unless it has {@link OnCrash#RERUN}.
     */
    String finishWithin() default "";

    /**
     * With {@link #finishWithin()}: exceptions, thrown or as a cause, which say that the work waits for someone else, as for 3-D
     * Secure. The client gets the exception's own answer, which is never stored, with the header {@code Idempotent-Pending}. A
     * retry, the background or {@link Operations#finish} goes on, and the deadline undoes it.
     */
    Class<? extends Throwable>[] pendingFor() default {};
}
