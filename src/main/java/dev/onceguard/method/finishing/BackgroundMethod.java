package dev.onceguard.method.finishing;

import static java.util.Objects.requireNonNull;

import dev.onceguard.budget.BufferBudget;
import dev.onceguard.method.GuardedMethod;
import dev.onceguard.method.IdempotentAdvisor;
import dev.onceguard.method.MethodAdapter;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.run.HandedCaller;
import dev.onceguard.run.Policy;
import dev.onceguard.run.Resumable;
import dev.onceguard.run.Run;
import dev.onceguard.run.WorkEnd;
import dev.onceguard.run.WorkMethod;
import dev.onceguard.steps.Finishable;
import dev.onceguard.store.Answer;
import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AdvisedSupport;
import org.springframework.aop.framework.ReflectiveMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.aop.support.AopUtils;

/** A method with {@code finishWithin}, as the background calls it: with its stored arguments, and what was {@link Carried} with them. */
@RequiredArgsConstructor
final class BackgroundMethod implements Finishable {
    private final GuardedMethod method;
    private final Supplier<Object> bean;
    private final MethodAdapter adapter;
    private final StoredArguments stored;
    private final JsonValues json;

    @Override
    public Policy policy() {
        return method.policy();
    }

    @Override
    public Finishable.Call callFor(String caller) {
        return new BackgroundCall(caller);
    }

    @RequiredArgsConstructor
    private final class BackgroundCall implements Finishable.Call {
        private final @Nullable Object[] arguments = new Object[stored.parameters.size()];
        private final BufferBudget.Account account = json.openAccount();
        private final Deque<Runnable> atEnd = new ArrayDeque<>();
        private final String caller;

        @Override
        public WorkMethod method() {
            return method.work();
        }

        @Override
        public BufferBudget.Account account() {
            return account;
        }

        @Override
        public Resumable resumable() {
            return stored.toFill(arguments, result -> adapter.status(method, result), atEnd::push);
        }

        @Override
        public @Nullable Object replay(Answer first) {
            throw new IllegalStateException("The background takes up only what has not ended");
        }

        /** Its undos have the caller too, so that is taken back only as the call is closed. */
        @Override
        public void starting(Run run) {
            HandedCaller.set(caller);
        }

        @Override
        public @Nullable Object proceed() throws Throwable {
            return callBehindGuard(bean.get(), method.work(), arguments);
        }

        /** Only a request can have a handler's result rendered. */
        @Override
        public @Nullable Object returned(Run run, @Nullable Object result) {
            run.workReturned(() -> adapter.status(method, result) >= 400);
            if (run.workEnd() == WorkEnd.RETURNED) {
                run.answered(
                        200,
                        () -> adapter.servesRequests()
                                ? Answer.NONE
                                : json.keep(result, method.work().valueType().getType(), account));
            }
            run.end();
            return null;
        }

        @Override
        public void threw(Run run) {
            run.end();
        }

        @Override
        public void close() {
            atEnd.forEach(Runnable::run);
            HandedCaller.set(null);
            account.close();
        }
    }

    /** Calls the method behind the guard. Security and validation were passed when it was accepted. */
    private static @Nullable Object callBehindGuard(Object bean, WorkMethod work, @Nullable Object[] arguments)
            throws Throwable {
        Advised proxy = (Advised) bean;
        Object target = requireNonNull(proxy.getTargetSource().getTarget());
        try {
            List<Advisor> all = List.of(proxy.getAdvisors());
            int guard = IntStream.range(0, all.size())
                    .filter(i -> all.get(i) instanceof IdempotentAdvisor)
                    .findFirst()
                    .orElse(-1);
            if (guard < 0) {
                return callBehindGuard(target, work, arguments);
            }
            AdvisedSupport inner = new AdvisedSupport();
            inner.addAdvisor(ExposeInvocationInterceptor.ADVISOR);
            all.subList(guard + 1, all.size()).stream()
                    .filter(advisor -> !isAtTheDoor(advisor))
                    .forEach(inner::addAdvisor);
            Method method = AopUtils.selectInvocableMethod(work.method(), target.getClass());
            List<Object> advice = inner.getInterceptorsAndDynamicInterceptionAdvice(method, work.beanClass());
            // A subclass, since the constructor is protected.
            return new ReflectiveMethodInvocation(
                    bean, target, method, arguments, work.beanClass(), advice) {}.proceed();
        } finally {
            proxy.getTargetSource().releaseTarget(target);
        }
    }

    private static boolean isAtTheDoor(Advisor advisor) {
        return Stream.of("org.springframework.validation.", "org.springframework.security.")
                .anyMatch(advisor.getAdvice().getClass().getName()::startsWith);
    }
}
