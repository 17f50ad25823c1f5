package dev.onceguard.autoconfigure;

import static org.awaitility.Awaitility.await;

import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import dev.onceguard.testing.App;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.PriorityBlockingQueue;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

class PriorityExecutorTest {
    record Ranked(int rank, List<Integer> ran) implements Runnable, Comparable<Ranked> {
        @Override
        public void run() {
            ran.add(rank);
        }

        @Override
        public int compareTo(Ranked other) {
            return Integer.compare(rank, other.rank);
        }
    }

    @EnableAutoConfiguration
    static class Office {
        @Bean
        ThreadPoolTaskExecutor byRank() {
            return new ThreadPoolTaskExecutor() {
                @Override
                protected BlockingQueue<Runnable> createQueue(int capacity) {
                    return new PriorityBlockingQueue<>();
                }
            };
        }
    }

    @Test
    void guardedWorkCanQueueTasksByTheirPriority() {
        try (App app = App.start(Office.class, "onceguard.store=memory", "spring.main.web-application-type=none")) {
            ThreadPoolTaskExecutor executor = app.bean(ThreadPoolTaskExecutor.class);
            List<Integer> ran = new CopyOnWriteArrayList<>();
            CompletableFuture<Boolean> queued = new CompletableFuture<>();
            executor.execute(queued::join);

            try {
                app.bean(IdempotencyGuard.class).run(Operation.of("queue", "key"), Boolean.class, attempt -> {
                    List.of(2, 1).forEach(rank -> executor.execute(new Ranked(rank, ran)));
                    return true;
                });
            } finally {
                queued.complete(true);
            }

            await().until(() -> ran, List.of(1, 2)::equals);
        }
    }
}
