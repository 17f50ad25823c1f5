package dev.onceguard.store;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import lombok.extern.apachecommons.CommonsLog;

/** The library's background threads. They are daemons: an orderly shutdown waits for their work, not for them. */
@CommonsLog
public final class Threads {
    private static final ScheduledThreadPoolExecutor TIMER = new ScheduledThreadPoolExecutor(1, named("timer"));
    private static final ExecutorService WORKERS = unqueued("task", Integer.MAX_VALUE);

    static {
        // No thread outlasts the last application that has a task.
        TIMER.setRemoveOnCancelPolicy(true);
        TIMER.setKeepAliveTime(1, SECONDS);
        TIMER.allowCoreThreadTimeOut(true);
    }

    private Threads() {}

    public static ThreadFactory named(String job) {
        AtomicInteger count = new AtomicInteger();
        return task -> {
            // It serves every request, so it must not inherit one's thread-locals, such as a DataSource's tenant.
            Thread thread = new Thread(null, task, "onceguard-" + job + "-" + count.incrementAndGet(), 0, false);
            thread.setDaemon(true);
            return thread;
        };
    }

    /** A pool whose threads exist only while there is work. */
    static ThreadPoolExecutor pool(String job, int threads, int queue) {
        var pool = new ThreadPoolExecutor(threads, threads, 30, SECONDS, new LinkedBlockingQueue<>(queue), named(job));
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    /** A pool with no queue. A task goes to the thread that was busy last, whose caches are warm. */
    public static ExecutorService unqueued(String job, int mostThreads) {
        return new ThreadPoolExecutor(0, mostThreads, 1, SECONDS, new SynchronousQueue<>(), named(job));
    }

    /** A task that runs again and again until it is closed. */
    public static final class Repeated implements AutoCloseable {
        private final String job;
        private final Runnable task;
        private final Future<?> ticks;
        private Future<?> turn = CompletableFuture.completedFuture(true);
        private volatile boolean closed;

        private Repeated(String job, Duration every, Runnable task) {
            this.job = job;
            this.task = task;
            // The inner task catches what starting a thread throws when memory has run out, which would end the ticks.
            ticks = TIMER.scheduleWithFixedDelay(
                    () -> new FutureTask<>(this::runNow, true).run(), every.toNanos(), every.toNanos(), NANOSECONDS);
        }

        /** Starts a turn on a thread that may block, unless one is under way. */
        public synchronized void runNow() {
            if (!closed && turn.isDone()) {
                turn = WORKERS.submit(this::runLogged);
            }
        }

        private void runLogged() {
            try {
                task.run();
            } catch (Throwable e) {
                log.error("The " + job + " task threw " + e.getClass().getName() + ", and will run again");
            }
        }

        public boolean isClosed() {
            return closed;
        }

        /** Interrupts a turn that is under way. */
        @Override
        public synchronized void close() {
            closed = true;
            ticks.cancel(false);
            turn.cancel(true);
        }
    }

    /** One timer serves all such tasks, and waits for none of them. */
    public static Repeated repeat(String job, Duration every, Runnable task) {
        return new Repeated(job, every, task);
    }
}
