package dev.onceguard.store.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A wire that notices its own silence, since no driver learns of a socket that a firewall has dropped. */
@SuppressWarnings("FutureReturnValueIgnored") // Only the callbacks matter.
final class WatchedWire implements Wire {
    private static final long PROBE_EVERY_NANOS = MILLISECONDS.toNanos(100);

    final Replicas replicas;

    private final Wire wire;
    private final long timeoutNanos;
    private final Runnable openSpare;

    // Threads race for these, which at worst sends one more probe.
    private volatile long probedAt = System.nanoTime();
    private volatile long nextSpareAt = System.nanoTime();
    private volatile CompletableFuture<?> latest = completedFuture(true);
    private volatile CompletableFuture<?> overdue = completedFuture(true);

    WatchedWire(Wire wire, Duration timeout, Runnable openSpare) {
        this.wire = wire;
        this.timeoutNanos = timeout.toNanos();
        this.openSpare = openSpare;
        this.replicas = new Replicas(this, timeout);
    }

    @Override
    public CompletableFuture<Object> send(Command command) {
        byte[] key = command.key();
        if (key != null && System.nanoTime() - probedAt >= PROBE_EVERY_NANOS) {
            probedAt = System.nanoTime();
            // The probe is tiny. With nothing ahead of it, its silence cannot be a long transfer or a WAIT.
            long patience = latest.isDone() ? timeoutNanos / 4 : timeoutNanos;
            CompletableFuture<Object> probe = wire.send(Command.probe(key));
            ifUnanswered(probe, patience, () -> doubt(probe));
            ifUnanswered(probe, timeoutNanos, wire::onSilence);
        }
        CompletableFuture<Object> reply = wire.send(command);
        latest = reply;
        return reply;
    }

    private static void ifUnanswered(CompletableFuture<Object> probe, long nanos, Runnable action) {
        probe.handle((reply, failure) -> true).orTimeout(nanos, NANOSECONDS).exceptionally(late -> {
            action.run();
            return false;
        });
    }

    /** Dead, or only slow? On a slow network a new socket's handshake cannot overtake the probe. */
    private void doubt(CompletableFuture<Object> probe) {
        if (System.nanoTime() - nextSpareAt >= 0) {
            nextSpareAt = System.nanoTime() + timeoutNanos;
            overdue = probe;
            openSpare.run();
        }
    }

    boolean isInDoubt() {
        return !overdue.isDone();
    }

    @Override
    public boolean isOpen() {
        return wire.isOpen();
    }

    @Override
    public void close() {
        wire.close();
    }
}
