package dev.onceguard.testing;

import dev.onceguard.store.Threads;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Runs tasks on threads of their own. */
public final class Together {
    private static final ExecutorService THREADS = Executors.newCachedThreadPool(Threads.named("test"));

    private Together() {}

    public static <T> CompletableFuture<T> background(Supplier<T> task) {
        return CompletableFuture.supplyAsync(task, THREADS);
    }

    public static CompletableFuture<Void> inBackground(Runnable task) {
        return CompletableFuture.runAsync(task, THREADS);
    }

    /** Starts all tasks at one moment, and returns their results in order. */
    public static <T> List<T> run(int count, IntFunction<T> task) {
        Phaser line = new Phaser(count);
        return IntStream.range(0, count)
                .mapToObj(i -> background(() -> {
                    line.arriveAndAwaitAdvance();
                    return task.apply(i);
                }))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();
    }
}
