package dev.onceguard.test;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Phaser;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Starts tasks at one moment, each on a thread of its own. */
final class Race {
    static final int RUNNERS = 8;

    private static final Executor NEW_THREAD = task -> {
        Thread thread = new Thread(task, "onceguard-race");
        thread.setDaemon(true);
        thread.start();
    };

    private Race() {}

    /** Returns the results in the order of the runners' numbers. */
    static <T> List<T> run(IntFunction<T> task) {
        Phaser line = new Phaser(RUNNERS);
        List<CompletableFuture<T>> runners = IntStream.range(0, RUNNERS)
                .mapToObj(runner -> CompletableFuture.supplyAsync(
                        () -> {
                            line.arriveAndAwaitAdvance();
                            return task.apply(runner);
                        },
                        NEW_THREAD))
                .toList();
        return runners.stream().map(CompletableFuture::join).toList();
    }
}
