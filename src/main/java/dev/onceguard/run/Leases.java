package dev.onceguard.run;

import dev.onceguard.budget.BufferBudget;
import dev.onceguard.store.Threads;
import java.lang.ref.WeakReference;
import java.util.Iterator;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** Renews the leases of running work. Short runs, the usual kind, cost it one insertion and one removal. */
@CommonsLog
public final class Leases implements AutoCloseable {
    @RequiredArgsConstructor
    private static final class Lease {
        final Keeper keeper;
        /** Weak, since a run that nothing refers to any more can never end, whatever Error or bug lost it. */
        final WeakReference<CompletableFuture<?>> until;

        final BufferBudget.Account account;

        final long started = System.nanoTime();
        volatile long renewed = started;
        /** The last renewal. Only the timer's thread uses it. */
        @Nullable
        CompletableFuture<?> renewal;

        boolean isOver() {
            CompletableFuture<?> end = until.get();
            return end == null || end.isDone();
        }
    }

    private final Map<UUID, Lease> held = new ConcurrentHashMap<>();
    private final Settings settings;
    private final Threads.Repeated timer;

    public Leases(Settings settings) {
        this.settings = settings;
        // A renewal is due after a third of the lease, which leaves time for several tries.
        timer = Threads.repeat("lease", settings.lease().dividedBy(10), this::renewThoseDue);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // If the removal is lost to an Error, the timer makes up for it.
    void hold(Keeper keeper, CompletableFuture<?> until, BufferBudget.Account account) {
        UUID owner = keeper.claim().owner();
        held.put(owner, new Lease(keeper, new WeakReference<>(until), account));
        until.whenComplete((ended, failure) -> held.remove(owner));
    }

    public int size() {
        return (int) held.values().stream().filter(lease -> !lease.isOver()).count();
    }

    private void renewThoseDue() {
        long now = System.nanoTime();
        for (Iterator<Lease> all = held.values().iterator(); all.hasNext(); ) {
            Lease lease = all.next();
            if (lease.isOver()) {
                all.remove();
            } else if (now - lease.started > settings.runTime().toNanos()) {
                all.remove();
                lease.account.giveBack(Long.MAX_VALUE);
                log.warn("A run of " + lease.keeper.claim().submission().type()
                        + " passed onceguard.limits.run-time, so its lease will lapse");
            } else if ((lease.renewal == null || lease.renewal.isDone())
                    && Math.min(now - lease.renewed, now - lease.keeper.confirmedAt())
                            >= settings.lease().toNanos() / 3) {
                // A "no" is not final: after a failover the record may be back. The run's end reports a real loss.
                lease.renewal = lease.keeper.renew().thenRun(() -> lease.renewed = now);
            }
        }
    }

    @Override
    public void close() {
        timer.close();
    }
}
