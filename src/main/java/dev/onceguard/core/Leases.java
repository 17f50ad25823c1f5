package dev.onceguard.core;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.onceguard.store.Claim;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Threads;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;

/** Renews the leases of running work. Short runs, the usual kind, cost it one insertion and one removal. */
@CommonsLog
public final class Leases implements AutoCloseable {
    @RequiredArgsConstructor
    private static final class Lease {
        final Claim claim;
        final long started = System.nanoTime();
        volatile long renewed = started;
        volatile boolean busy;
    }

    private final Map<UUID, Lease> held = new ConcurrentHashMap<>();
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(Threads.named("lease-timer"));

    // Several threads, so that one renewal that hangs does not let the other leases lapse.
    private final ExecutorService renewers = Threads.pool("lease", 16, Integer.MAX_VALUE);
    private final Store store;
    private final Settings settings;

    @SuppressWarnings("FutureReturnValueIgnored") // It repeats until close().
    Leases(Store store, Settings settings) {
        this.store = store;
        this.settings = settings;
        // A renewal is due after a third of the lease, which leaves time for several tries.
        long tick = settings.lease().toNanos() / 10;
        timer.scheduleWithFixedDelay(this::tick, tick, tick, NANOSECONDS);
    }

    void hold(Claim claim) {
        held.put(claim.owner(), new Lease(claim));
    }

    void drop(Claim claim) {
        held.remove(claim.owner());
    }

    public int size() {
        return held.size();
    }

    private void tick() {
        long now = System.nanoTime();
        for (Lease lease : held.values()) {
            if (now - lease.started > settings.runTime().toNanos()) {
                log.warn("A run of " + lease.claim.submission().type()
                        + " passed onceguard.limits.run-time, so its lease will lapse");
                drop(lease.claim);
            } else if (!lease.busy && now - lease.renewed >= settings.lease().toNanos() / 3) {
                lease.busy = true;
                renewers.execute(() -> renew(lease));
            }
        }
    }

    private void renew(Lease lease) {
        long now = System.nanoTime();
        try {
            // A refusal is not final: after a failover the record may be back. The run's end reports a real loss.
            store.renew(lease.claim);
            lease.renewed = now;
        } catch (StoreException e) {
            log.debug("A lease was not renewed: " + e.getMessage());
        } finally {
            lease.busy = false;
        }
    }

    @Override
    public void close() {
        timer.shutdownNow();
        renewers.shutdownNow();
    }
}
