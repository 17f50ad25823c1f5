package dev.onceguard.steps;

import dev.onceguard.store.RecordId;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import lombok.RequiredArgsConstructor;

/** The background's work of one kind, in the order in which it came. It has threads of its own, so that it holds up no other kind. */
@RequiredArgsConstructor
final class Lane {
    /** A try that has taken this long no longer counts among the lane's threads. */
    private static final long SLOW_NANOS = Duration.ofSeconds(3).toNanos();

    /** It bounds the threads and connections that a provider which hangs can take. */
    private static final int SLOW_TRIES_FOR_A_THREAD = 16;

    /** It bounds the share of an instance that a backlog takes from live requests. */
    private static final int TRIES_FOR_A_THREAD_AND_TURN = 8;

    private final Set<RecordId> waiting = new LinkedHashSet<>();

    /** With the times at which they began. */
    private final Map<RecordId, Long> running = new HashMap<>();

    private final Executor pool;
    private final int threads;

    /** Returns false if there was nothing left to do. */
    private final Predicate<RecordId> work;

    private int allowed;
    private boolean closed;

    synchronized void add(RecordId id) {
        if (!closed) {
            waiting.add(id);
        }
    }

    /** Renews its share, and starts what it can. */
    synchronized void turn() {
        allowed = threads * TRIES_FOR_A_THREAD_AND_TURN;
        startSome();
    }

    private void startSome() {
        long now = System.nanoTime();
        while (!waiting.isEmpty()
                && allowed > 0
                && running.size() < threads * SLOW_TRIES_FOR_A_THREAD
                && running.values().stream()
                                .filter(began -> now - began < SLOW_NANOS)
                                .count()
                        < threads) {
            RecordId id = waiting.iterator().next();
            pool.execute(() -> run(id));
            waiting.remove(id);
            running.put(id, now);
            allowed--;
        }
    }

    private void run(RecordId id) {
        boolean worked = true;
        try {
            worked = work.test(id);
        } finally {
            ended(id, worked);
        }
    }

    private synchronized void ended(RecordId id, boolean worked) {
        running.remove(id);
        allowed += worked ? 0 : 1;
        startSome();
    }

    /** It starts no more. */
    synchronized void close() {
        closed = true;
        waiting.clear();
    }
}
