package dev.onceguard.method.finishing;

import static java.util.Objects.requireNonNull;

import dev.onceguard.method.IdempotentAdvisor;
import dev.onceguard.run.WorkMethod;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AdvisedSupport;
import org.springframework.aop.framework.ReflectiveMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.aop.support.AopUtils;

/** A call of a bean's method that starts behind the guard. Security and validation were passed when it was accepted. */
final class InnerInvocation extends ReflectiveMethodInvocation {
    private InnerInvocation(
            Object proxy,
            Object target,
            Method method,
            @Nullable Object[] arguments,
            Class<?> beanClass,
            List<Object> advice) {
        super(proxy, target, method, arguments, beanClass, advice);
    }

    static @Nullable Object call(Object bean, WorkMethod work, @Nullable Object[] arguments) throws Throwable {
        Advised proxy = (Advised) bean;
        Object target = requireNonNull(proxy.getTargetSource().getTarget());
        try {
            List<Advisor> all = List.of(proxy.getAdvisors());
            int guard = IntStream.range(0, all.size())
                    .filter(i -> all.get(i) instanceof IdempotentAdvisor)
                    .findFirst()
                    .orElse(-1);
            if (guard < 0) {
                return call(target, work, arguments);
            }
            AdvisedSupport inner = new AdvisedSupport();
            inner.addAdvisor(ExposeInvocationInterceptor.ADVISOR);
            all.subList(guard + 1, all.size()).stream()
                    .filter(advisor -> !isAtTheDoor(advisor))
                    .forEach(inner::addAdvisor);
            Method method = AopUtils.selectInvocableMethod(work.method(), target.getClass());
            return new InnerInvocation(
                            bean,
                            target,
                            method,
                            arguments,
                            work.beanClass(),
                            inner.getInterceptorsAndDynamicInterceptionAdvice(method, work.beanClass()))
                    .proceed();
        } finally {
            proxy.getTargetSource().releaseTarget(target);
        }
    }

    private static boolean isAtTheDoor(Advisor advisor) {
        return Stream.of("org.springframework.validation.", "org.springframework.security.")
                .anyMatch(advisor.getAdvice().getClass().getName()::startsWith);
    }
}
