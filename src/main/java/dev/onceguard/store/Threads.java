package dev.onceguard.store;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** The library's background threads. They are daemons: an orderly shutdown waits for their work, not for them. */
public final class Threads {
    private Threads() {}

    public static ThreadFactory named(String job) {
        CustomizableThreadFactory factory = new CustomizableThreadFactory("onceguard-" + job + "-");
        factory.setDaemon(true);
        return factory;
    }

    /** A pool whose threads exist only while there is work. */
    public static ThreadPoolExecutor pool(String job, int threads, int queue) {
        var pool = new ThreadPoolExecutor(threads, threads, 30, SECONDS, new LinkedBlockingQueue<>(queue), named(job));
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }
}
