package dev.onceguard.engine;

import dev.onceguard.store.Stages;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.function.Function;

/** The edge at which a blocking adapter waits for a stage. While it waits, its thread runs the stage's tasks. */
final class CallingThread implements Executor {
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final Semaphore news = new Semaphore(0);

    private CallingThread() {}

    /** The function gets the executor that stands for this thread. An interrupt does not end the wait, and is kept. */
    @SuppressWarnings("FutureReturnValueIgnored") // It only wakes this thread.
    static <T> T await(Function<Executor, CompletableFuture<T>> start) {
        CallingThread here = new CallingThread();
        CompletableFuture<T> stage = start.apply(here);
        stage.whenComplete((value, failure) -> here.news.release());
        while (!stage.isDone()) {
            here.news.acquireUninterruptibly();
            Runnable task = here.tasks.poll();
            if (task != null) {
                task.run();
            }
        }
        return Stages.await(stage);
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        news.release();
    }
}
