package dev.onceguard.store.redis;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

/**
 * Runs scripts on wires of the guard's own. Large calls have a wire to themselves: on a shared one each small call would wait
 * for their bytes, and would fail with one that Redis rejects by closing the socket.
 */
final class WireRunner implements ScriptRunner {
    private record Lane(Reconnector wires, Window window) {}

    private final Lane small;
    private final Lane large;
    private final int minReplicas;
    private final Runnable closeDriver;

    @SuppressWarnings("FutureReturnValueIgnored") // The first call waits for it.
    WireRunner(Callable<Wire> connector, Duration timeout, int minReplicas, Runnable closeDriver) {
        this.small = new Lane(new Reconnector(connector, timeout), new Window());
        this.large = new Lane(new Reconnector(connector, timeout), new Window());
        this.minReplicas = minReplicas;
        this.closeDriver = closeDriver;
        // The first request should not pay for loading the driver. Many applications never make a large call.
        small.wires().get();
    }

    @Override
    public CompletableFuture<byte[]> run(ScriptCall call) {
        Lane lane = call.isLarge() ? large : small;
        Delivery delivery = new Delivery(call, lane.wires(), lane.window(), minReplicas);
        delivery.start();
        return delivery.reply;
    }

    @Override
    public void close() {
        // In this order, since Lettuce warns if its client finds a connection that is half closed.
        try {
            closeDriver.run();
        } finally {
            small.wires().close();
            large.wires().close();
        }
    }
}
