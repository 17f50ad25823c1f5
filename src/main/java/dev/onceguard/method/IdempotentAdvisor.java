package dev.onceguard.method;

import dev.onceguard.Idempotent;
import java.lang.reflect.Method;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.function.SingletonSupplier;

/** Puts the guard around annotated methods: inside method security, and outside transactions, which come last. */
public final class IdempotentAdvisor extends StaticMethodMatcherPointcutAdvisor {
    private static final long serialVersionUID = 1L;

    /** Knows the methods that may be guarded with no annotation of their own. */
    public interface Unannotated {
        boolean mayBeGuarded(Method method, Class<?> beanClass);
    }

    private final transient MethodRegistry methods;
    private final transient Unannotated unannotated;

    /** The interceptor comes lazily, since an advisor is created before the beans that it needs can be post-processed. */
    public IdempotentAdvisor(MethodRegistry methods, Unannotated unannotated, Supplier<GuardInterceptor> interceptor) {
        this.methods = methods;
        this.unannotated = unannotated;
        SingletonSupplier<GuardInterceptor> once = SingletonSupplier.of(interceptor);
        setAdvice((MethodInterceptor) invocation -> once.obtain().invoke(invocation));
        setClassFilter(type -> AnnotationUtils.isCandidateClass(type, Idempotent.class));
        setOrder(LOWEST_PRECEDENCE - 1);
    }

    @Override
    public boolean matches(Method method, Class<?> targetClass) {
        return MethodRegistry.isAnnotated(method, targetClass)
                ? methods.find(method, targetClass) != null
                : unannotated.mayBeGuarded(method, targetClass);
    }
}
