package dev.onceguard.store.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.store.StoreException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Asks with WAIT whether replicas hold what one socket has written. */
@SuppressWarnings("FutureReturnValueIgnored") // Only the callbacks matter.
final class Replicas {
    private final Wire wire;
    private final long millis;

    private CompletableFuture<Object> latest = completedFuture(0L);
    private boolean latestIsSent = true;

    Replicas(Wire wire, Duration timeout) {
        this.wire = wire;
        // A third of the timeout leaves the calls behind this WAIT time for their own. Zero would wait for ever.
        this.millis = Math.max(1, timeout.toMillis() / 3);
    }

    /** Gives the reply once that many replicas hold all that has been answered so far, or else an error as a wire does. */
    CompletableFuture<Object> confirm(int wanted, byte[] reply) {
        return nextWait(wanted).thenApply(answer -> {
            if (answer instanceof Exception error) {
                // Without its code, such as NOPERM, which would say that the script itself had no effect.
                String why = String.valueOf(error.getMessage()).replaceFirst("^[A-Z]+ ", "");
                return new StoreException("Redis refuses the WAIT that min-replicas needs: " + why, true);
            }
            return (Long) answer >= wanted
                    ? reply
                    : new StoreException(answer + " of " + wanted + " replicas confirmed a write in time", true);
        });
    }

    /** One WAIT at a time: each holds the socket up, and while replicas are away their times would add up. */
    private CompletableFuture<Object> nextWait(int wanted) {
        CompletableFuture<Object> earlier;
        CompletableFuture<Object> next;
        CompletableFuture<Boolean> turn = new CompletableFuture<>();
        synchronized (this) {
            if (!latestIsSent && !latest.isDone()) {
                return latest;
            }
            earlier = latest;
            next = turn.thenCompose(now -> send(wanted));
            latest = next;
            latestIsSent = false;
        }
        earlier.whenComplete((answer, failure) -> turn.complete(true));
        return next;
    }

    private CompletableFuture<Object> send(int wanted) {
        synchronized (this) {
            latestIsSent = true;
        }
        return wire.send(Command.awaitReplicas(wanted, millis));
    }
}
