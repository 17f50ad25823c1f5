package dev.onceguard.webflux;

import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * Where the reactive adapters run what may block. It is never Reactor's shared elastic scheduler, whose threads may all be
 * waiting in {@code block()} for the very task that would be queued behind them.
 */
final class GuardThreads {
    private static final int IDLE_SECONDS = 60;

    /** For the application's code, which may itself wait for guarded work. Each task gets a thread, so none is queued. */
    static final Scheduler WORK =
            Schedulers.newBoundedElastic(Integer.MAX_VALUE, 1, "onceguard-work", IDLE_SECONDS, true);

    /** For digests, and for waits for memory, which are short. They never wait for a queued task, so they can take turns. */
    static final Scheduler BODIES = Schedulers.newBoundedElastic(
            Schedulers.DEFAULT_BOUNDED_ELASTIC_SIZE,
            Schedulers.DEFAULT_BOUNDED_ELASTIC_QUEUESIZE,
            "onceguard-body",
            IDLE_SECONDS,
            true);

    private GuardThreads() {}
}
