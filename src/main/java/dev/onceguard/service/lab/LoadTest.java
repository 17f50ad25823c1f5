package dev.onceguard.service.lab;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.service.StandInWork;
import dev.onceguard.service.TokenGate;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.server.ResponseStatusException;

/** Races many requests for few tokens, one race at a time. */
@Component
@RequiredArgsConstructor
public class LoadTest {
    private static final Duration TIME_LIMIT = RacePlan.MOST_WORK.multipliedBy(2);

    private final TokenGate gate;
    private final Semaphore track = new Semaphore(1);

    public RaceReport run(RacePlan plan) throws InterruptedException {
        if (!track.tryAcquire()) {
            throw new IdempotencyException(RefusalCode.IN_PROGRESS);
        }
        ExecutorService threads = Executors.newFixedThreadPool(plan.threads());
        try {
            return race(plan, threads);
        } finally {
            threads.shutdownNow();
            track.release();
        }
    }

    private RaceReport race(RacePlan plan, ExecutorService threads) throws InterruptedException {
        List<String> tokens = Stream.generate(() -> gate.issue("create_order"))
                .limit(plan.tokens())
                .toList();
        AtomicIntegerArray executions = new AtomicIntegerArray(plan.tokens());
        AtomicInteger next = new AtomicInteger();
        AtomicInteger rejected = new AtomicInteger();
        AtomicLong start = new AtomicLong();
        CyclicBarrier together = new CyclicBarrier(plan.threads(), () -> start.set(System.nanoTime()));
        Callable<Boolean> runner = () -> {
            together.await();
            for (int request; (request = next.getAndIncrement()) < plan.requests(); ) {
                int token = plan.tokenOf(request);
                try {
                    gate.pass(tokens.get(token), () -> {
                        executions.incrementAndGet(token);
                        new StandInWork(plan.workMillis(), false).run();
                    });
                } catch (IdempotencyException e) {
                    if (e.retryable()) {
                        throw e;
                    }
                    rejected.incrementAndGet();
                }
            }
            return true;
        };
        for (Future<Boolean> result :
                threads.invokeAll(Collections.nCopies(plan.threads(), runner), TIME_LIMIT.toMillis(), MILLISECONDS)) {
            try {
                result.get();
            } catch (ExecutionException e) {
                ReflectionUtils.rethrowRuntimeException(requireNonNull(e.getCause()));
            } catch (CancellationException e) {
                throw new ResponseStatusException(HttpStatus.SERVICE_UNAVAILABLE, "The race ran out of time.", e);
            }
        }
        long elapsed = NANOSECONDS.toMillis(System.nanoTime() - start.get());
        int executed = IntStream.range(0, plan.tokens()).map(executions::get).sum();
        int duplicates = IntStream.range(0, plan.tokens())
                .map(token -> Math.max(0, executions.get(token) - 1))
                .sum();
        return new RaceReport(plan.tokens(), plan.requests(), executed, rejected.get(), duplicates, elapsed);
    }
}
