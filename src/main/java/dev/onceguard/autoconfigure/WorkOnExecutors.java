package dev.onceguard.autoconfigure;

import static java.util.Objects.requireNonNull;

import dev.onceguard.method.CallSenders;
import dev.onceguard.run.Evidence;
import dev.onceguard.store.PrivateField;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.annotation.AsyncAnnotationAdvisor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/**
 * Follows work onto Spring's task executors and into {@code @Async} methods: its run sees what it does, and its calls keep their sender. A
 * {@code TaskDecorator} bean would reach only Boot's own executor, and on Boot 3 would displace the application's decorator.
 */
@RequiredArgsConstructor
final class WorkOnExecutors implements BeanPostProcessor {
    private static final String CARRIER = WorkOnExecutors.class.getName();

    private final Supplier<CallSenders> senders;

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof ThreadPoolTaskExecutor pool) {
            pool.setTaskDecorator(around(PrivateField.POOL_DECORATOR.read(ThreadPoolTaskExecutor.class, pool)));
        } else if (bean instanceof SimpleAsyncTaskExecutor threads) {
            threads.setTaskDecorator(
                    around(PrivateField.THREADS_DECORATOR.read(SimpleAsyncTaskExecutor.class, threads)));
        }
        return bean;
    }

    private TaskDecorator around(@Nullable Object own) {
        return task -> {
            Runnable decorated = own instanceof TaskDecorator first ? first.decorate(task) : task;
            // A priority queue would cast a wrapper, and fail.
            return carrier()
                    .filter(any -> !(decorated instanceof Comparable))
                    .<Runnable>map(carrier -> () -> carrier.execute(decorated))
                    .orElse(decorated);
        };
    }

    /** The executor of {@code @Async} may be of any class, and need not be a bean. So advice stands on each side of its change of threads. */
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof Advised proxy && !proxy.isFrozen()) {
            for (Advisor advisor : proxy.getAdvisors()) {
                if (advisor instanceof AsyncAnnotationAdvisor async) {
                    int at = proxy.indexOf(async);
                    proxy.addAdvisor(at + 1, new DefaultPointcutAdvisor(async.getPointcut(), (MethodInterceptor)
                            WorkOnExecutors::arrive));
                    proxy.addAdvisor(
                            at, new DefaultPointcutAdvisor(async.getPointcut(), (MethodInterceptor) this::depart));
                }
            }
        }
        return bean;
    }

    private @Nullable Object depart(MethodInvocation call) throws Throwable {
        ((ProxyMethodInvocation) call).setUserAttribute(CARRIER, carrier().orElse(Runnable::run));
        return call.proceed();
    }

    private static @Nullable Object arrive(MethodInvocation call) {
        AtomicReference<@Nullable Object> result = new AtomicReference<>();
        ((Executor) requireNonNull(((ProxyMethodInvocation) call).getUserAttribute(CARRIER)))
                .execute(() -> result.set(proceed(call)));
        return result.get();
    }

    @SneakyThrows
    private static @Nullable Object proceed(MethodInvocation call) {
        return call.proceed();
    }

    /** It runs a task on whichever thread asks, as part of what this thread is doing now. It is empty if there is nothing to carry. */
    private Optional<Executor> carrier() {
        Optional<Executor> work = Evidence.carrier();
        if (!CallSenders.isHanded() && !ThreadOrigin.current().isRequest()) {
            return work;
        }
        Executor sender = senders.get().carrier();
        return Optional.of(
                task -> sender.execute(() -> work.orElse(Runnable::run).execute(task)));
    }
}
