package dev.onceguard.autoconfigure;

import dev.onceguard.method.CallSenders;
import dev.onceguard.run.Evidence;
import dev.onceguard.store.PrivateField;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/**
 * Follows work onto Spring's task executors, as under {@code @Async}: its run sees what it does, and its calls keep their sender. A {@code TaskDecorator} bean would
 * reach only Boot's own executor, and on Boot 3 would displace the application's decorator.
 */
@RequiredArgsConstructor
final class WorkOnExecutors implements BeanPostProcessor {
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
            Runnable seen = Evidence.carriedInto(own instanceof TaskDecorator first ? first.decorate(task) : task);
            return CallSenders.isHanded() || ThreadOrigin.current().isRequest()
                    ? senders.get().carriedInto(seen)
                    : seen;
        };
    }
}
