package dev.onceguard.method;

import dev.onceguard.run.WorkMethod;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** One way in to a guarded method. It knows where the key comes from, and how an answer is kept and replayed. */
public interface MethodAdapter {
    boolean serves(WorkMethod method);

    /** Whether its methods are HTTP handlers. */
    default boolean servesRequests() {
        return false;
    }

    /** Throws at start-up if the method cannot be guarded this way. */
    void check(GuardedMethod method);

    /** What the result of a blocking method says, as in HTTP. A failure that has no status of its own counts as 400. */
    default int status(GuardedMethod method, @Nullable Object result) {
        return 200;
    }

    /** With no annotation of its own, the method is a handler that a class or a rule may cover, depending on the request. */
    @Nullable
    Object invoke(WorkMethod method, @Nullable GuardedMethod annotated, MethodInvocation invocation) throws Throwable;
}
