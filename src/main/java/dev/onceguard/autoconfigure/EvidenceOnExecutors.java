package dev.onceguard.autoconfigure;

import dev.onceguard.run.Evidence;
import dev.onceguard.store.PrivateField;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/**
 * Lets a run see what its work does on Spring's task executors, as under {@code @Async}. A {@code TaskDecorator} bean would
 * reach only Boot's own executor, and on Boot 3 would displace the application's decorator.
 */
final class EvidenceOnExecutors implements BeanPostProcessor {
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

    private static TaskDecorator around(@Nullable Object own) {
        return task -> Evidence.carriedInto(own instanceof TaskDecorator first ? first.decorate(task) : task);
    }
}
