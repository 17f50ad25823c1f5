package dev.onceguard.method;

import static java.util.Objects.requireNonNull;

import dev.onceguard.engine.Guard;
import dev.onceguard.run.Policy;
import dev.onceguard.run.WorkMethod;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import lombok.RequiredArgsConstructor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.MethodClassKey;

/** Hands a call of an advised method to the adapter that serves it. */
@RequiredArgsConstructor
public final class GuardInterceptor {
    private record Target(WorkMethod work, @Nullable GuardedMethod annotated, MethodAdapter adapter) {}

    private final MethodRegistry methods;
    private final List<MethodAdapter> adapters;
    private final Guard guard;
    private final PolicyRefusals refusals;
    private final Expressions expressions;
    private final Map<MethodClassKey, Target> targets = new ConcurrentHashMap<>();

    @Nullable
    Object invoke(MethodInvocation invocation) throws Throwable {
        Method method = invocation.getMethod();
        Class<?> beanClass = AopUtils.getTargetClass(requireNonNull(invocation.getThis()));
        Target target = targets.computeIfAbsent(new MethodClassKey(method, beanClass), key -> {
            WorkMethod work = MethodRegistry.work(method, beanClass);
            return new Target(work, methods.find(method, beanClass), adapter(work));
        });
        EarlyValidation.run(invocation);
        return target.adapter().invoke(target.work(), target.annotated(), invocation);
    }

    /** Throws unless the method can be guarded. */
    public void check(GuardedMethod method) {
        method.requireProxy();
        adapter(method.work()).check(method);
        expressions.check(method);
        method.requireBlocking(!method.work().isReactive());
        try {
            check(method.policy(), method.work());
            if (adapter(method.work()).servesRequests()) {
                serve(method.policy());
            }
        } catch (IllegalArgumentException e) {
            throw GuardedMethod.misplaced(method.method(), e.getMessage());
        }
    }

    /** Throws an IllegalArgumentException unless this application can carry the policy out. */
    public void check(Policy policy, @Nullable WorkMethod method) {
        guard.check(policy, method);
        refusals.check(policy);
        guard.declare(policy);
    }

    /** As {@link Guard#serve}. */
    public void serve(Policy policy) {
        guard.serve(policy);
    }

    public MethodAdapter adapter(WorkMethod method) {
        return adapters.stream()
                .filter(adapter -> adapter.serves(method))
                .findFirst()
                .orElseThrow();
    }
}
