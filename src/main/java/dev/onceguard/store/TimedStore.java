package dev.onceguard.store;

import static java.util.concurrent.CompletableFuture.failedFuture;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import lombok.extern.apachecommons.CommonsLog;

/** Gives every call to a store the store timeout, whatever that store, its driver and its pool would wait for. */
@CommonsLog
@SuppressWarnings("CollectionUndefinedEquality") // Calls are told apart by identity.
public final class TimedStore implements AutoCloseable {
    private final Map<CompletableFuture<?>, Long> deadlines = new ConcurrentHashMap<>();
    private final OutageLog outages = new OutageLog(log, System::nanoTime);
    private final Store store;
    private final Duration timeout;
    private final Threads.Repeated timer;

    public TimedStore(Store store, Duration timeout) {
        this.store = store;
        this.timeout = timeout;
        // One sweep for all calls: a timer task for each would wake the timer's thread on every request.
        timer = Threads.repeat("timeout", timeout.dividedBy(20), this::failOverdue);
    }

    /** Never throws: whatever goes wrong fails the stage. It may complete on a driver's thread, which must not block. */
    @SuppressWarnings("FutureReturnValueIgnored") // The call itself is returned.
    public <T> CompletableFuture<T> call(Function<Store, CompletableFuture<T>> step) {
        try {
            CompletableFuture<T> call = step.apply(store);
            if (!call.isDone()) {
                deadlines.put(call, System.nanoTime() + timeout.toNanos());
                call.whenComplete((reply, failure) -> deadlines.remove(call));
            }
            return call;
        } catch (Throwable e) {
            return failedFuture(e);
        }
    }

    /** As {@link #call}, for a call that guarded work depends on. An outage is logged. */
    public <T> CompletableFuture<T> serve(Function<Store, CompletableFuture<T>> step) {
        return call(step).whenComplete((reply, failure) -> {
            if (failure == null) {
                outages.answered();
            } else if (!StoreException.from(failure, true).isTooLarge()) {
                outages.failed(failure);
            }
        });
    }

    /** As {@link Store#admit}. It mostly asks nothing of the server, so its yes does not end an outage. */
    public CompletableFuture<Boolean> admit() {
        return call(target -> target.admit().thenApply(admitted -> true)).whenComplete((admitted, failure) -> {
            if (failure != null) {
                outages.failed(failure);
            }
        });
    }

    /** For callers that block anyway, such as an operator's request. */
    public <T> T await(Function<Store, CompletableFuture<T>> step) {
        return Stages.await(call(step));
    }

    private void failOverdue() {
        long now = System.nanoTime();
        deadlines.forEach((call, deadline) -> {
            if (now - deadline >= 0) {
                fail(call, "No reply within " + timeout.toMillis() + " ms");
            }
        });
    }

    private void fail(CompletableFuture<?> call, String why) {
        boolean sent = !(call instanceof PendingCall<?> pending) || pending.giveUp();
        call.completeExceptionally(new StoreException(why, sent));
        deadlines.remove(call);
    }

    /** The store is closed after this, and then fails every call at once. */
    @Override
    public void close() {
        timer.close();
        deadlines.keySet().forEach(call -> fail(call, "The application is stopping"));
    }
}
