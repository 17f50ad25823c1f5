package dev.onceguard.run;

import dev.onceguard.store.Stages;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import lombok.AccessLevel;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * What the guard has seen of one run's effects, which it weighs if the work fails. A step and a nested guarded call have their
 * own, since their own records answer for them.
 */
@RequiredArgsConstructor(access = AccessLevel.PRIVATE)
public final class Evidence {
    private static final ThreadLocal<@Nullable Evidence> CURRENT = new ThreadLocal<>();

    public final Commits commits;
    public final OutboundCalls calls;

    /** The exceptions of its steps and nested guarded calls. */
    private final Set<Throwable> answeredFor;

    /** The nested guarded calls that are not known to have failed cleanly. */
    private final AtomicInteger nested;

    /** That of the work which made this guarded call. */
    private final @Nullable Evidence outer;

    /** Whether it is that of work whose key may be freed or cancelled, and not a step's. */
    public final boolean isOperations;

    /** Whether the last of its steps and nested guarded calls to fail was cut off, which the work may have caught. */
    private volatile boolean innerCallWasCutOff;

    /** For what is no part of other work, such as a step or the guard's own commit. */
    public static Evidence apart() {
        return within(null, false);
    }

    private static Evidence within(@Nullable Evidence outer, boolean isOperations) {
        return new Evidence(
                new Commits(),
                new OutboundCalls(),
                ConcurrentHashMap.newKeySet(),
                new AtomicInteger(),
                outer,
                isOperations);
    }

    /** For a guarded call that this thread makes. A debounced one is never in doubt, so the work around it answers for it. */
    public static Evidence ofCall(Policy policy) {
        Evidence around = CURRENT.get();
        if (around == null) {
            return within(null, !policy.debounce());
        }
        if (policy.debounce()) {
            return new Evidence(
                    around.commits, around.calls, around.answeredFor, around.nested, null, around.isOperations);
        }
        around.nested.incrementAndGet();
        return within(around, true);
    }

    /** That of the innermost run on this thread. Outside any, what is reported to it is dropped. */
    public static Evidence current() {
        Evidence current = CURRENT.get();
        return current != null ? current : apart();
    }

    /** Makes what happens on this thread count, and returns what undoes that. */
    public Runnable enter() {
        Evidence before = CURRENT.get();
        CURRENT.set(this);
        return () -> CURRENT.set(before);
    }

    public void during(Runnable task) {
        Runnable leave = enter();
        try {
            task.run();
        } finally {
            leave.run();
        }
    }

    /** Makes a task that another thread runs through it count as this thread's. It is empty outside any run. */
    public static Optional<Executor> carrier() {
        return Optional.ofNullable(CURRENT.get()).map(current -> current::during);
    }

    public boolean isEntered() {
        return equals(CURRENT.get());
    }

    /** Another record answers for whatever this exception hides, also if the work unwraps it. */
    public void innerWorkThrew(Throwable thrown) {
        answeredFor.add(Stages.cause(thrown));
        // A cause with no stack trace may be one that a library throws for every call, as Netty does.
        Causes.of(thrown).filter(cause -> cause.getStackTrace().length > 0).forEach(answeredFor::add);
        innerCallWasCutOff = Cutoff.of(thrown) == Cutoff.CALL;
    }

    boolean isOwn(Throwable thrown) {
        return answeredFor.isEmpty() || Causes.of(thrown).noneMatch(answeredFor::contains);
    }

    void tellOuterWork(Throwable thrown) {
        if (outer != null) {
            outer.innerWorkThrew(thrown);
        }
    }

    public void tellOuterWorkThatNothingStands() {
        if (outer != null) {
            outer.nested.decrementAndGet();
        }
    }

    /** Whether something may stand that is safe to repeat under the same key, but not under a new one. */
    boolean showsKeyedEffect(boolean ownNo) {
        return nested.get() > 0 || (calls.mayHaveArrived() && !ownNo);
    }

    /**
     * Whether work that failed may have left an effect. What it committed before its own no is meant to stand beside a retry. A
     * 504 with nothing to explain it is the work's word for a timeout that it has caught.
     */
    boolean showsEffect(@Nullable Throwable thrown, int status, boolean ownNo) {
        return (commits.wentThrough() && !ownNo) || showsCall(thrown) || (status == 504 && !explainsTimeout(thrown));
    }

    private boolean explainsTimeout(@Nullable Throwable thrown) {
        return innerCallWasCutOff || (thrown != null && (!isOwn(thrown) || Cutoff.of(thrown) != Cutoff.NONE));
    }

    /** Whether a call of the work's own may have had an effect that a retry would repeat. */
    boolean showsCall(@Nullable Throwable thrown) {
        return calls.mayHaveArrivedUnderMadeUpKey()
                || (thrown != null
                        && isOwn(thrown)
                        && Causes.withSuppressed(thrown).anyMatch(this::hidesEffect));
    }

    private boolean hidesEffect(Throwable thrown) {
        Cutoff cutoff = isOwn(thrown) ? Cutoff.of(thrown) : Cutoff.NONE;
        return cutoff == Cutoff.CALL || (cutoff == Cutoff.DATABASE && !commits.sheltersStatements());
    }
}
