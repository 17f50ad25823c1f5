package dev.onceguard.interleavings;

import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.impl.NoOpLog;
import org.jspecify.annotations.Nullable;

/** What the engine calls in place of the methods with these names, under {@link DivertingLoader}. A receiver comes first. */
public final class StandIns {
    static Scheduler scheduler = new Scheduler(0);

    private StandIns() {}

    public static long nanoTime() {
        return scheduler.now() * 1_000_000;
    }

    public static long currentTimeMillis() {
        return 1_800_000_000_000L + scheduler.now();
    }

    public static UUID randomUUID() {
        return new UUID(scheduler.dice.nextLong(), scheduler.dice.nextLong());
    }

    public static <T> T join(CompletableFuture<T> stage) {
        scheduler.await(stage::isDone);
        return stage.join();
    }

    public static void acquireUninterruptibly(Semaphore semaphore) {
        scheduler.await(() -> semaphore.availablePermits() > 0);
        semaphore.acquireUninterruptibly();
    }

    public static Executor delayedExecutor(long delay, TimeUnit unit, Executor executor) {
        return task -> scheduler.after(unit.toMillis(delay), () -> executor.execute(task));
    }

    /** Each tick is a little late. No engine is closed, so nothing cancels them. */
    public static @Nullable ScheduledFuture<?> scheduleWithFixedDelay(
            ScheduledThreadPoolExecutor timer, Runnable task, long first, long every, TimeUnit unit) {
        scheduler.after(unit.toMillis(first) + scheduler.upTo(400), () -> {
            task.run();
            ScheduledFuture<?> unused = scheduleWithFixedDelay(timer, task, every, every, unit);
        });
        return null;
    }

    public static Future<?> submit(ExecutorService workers, Runnable task) {
        task.run();
        return CompletableFuture.completedFuture(true);
    }

    public static Log getLog(Class<?> topic) {
        return new NoOpLog();
    }

    public static Log getLog(String topic) {
        return new NoOpLog();
    }
}
