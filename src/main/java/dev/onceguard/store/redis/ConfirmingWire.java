package dev.onceguard.store.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.store.StoreException;
import dev.onceguard.store.redis.Driver.Command;
import dev.onceguard.store.redis.Driver.Wire;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import lombok.RequiredArgsConstructor;

/** Holds back each reply that lets work start, until WAIT says that enough replicas have what this socket has written. */
@RequiredArgsConstructor
@SuppressWarnings("FutureReturnValueIgnored") // Only the callbacks matter.
final class ConfirmingWire implements Wire {
    private static final Set<Script> GRANTING = EnumSet.of(Script.SWAP, Script.HINT);

    private final Wire wire;
    private final int wanted;
    private final Duration timeout;

    private CompletableFuture<Object> latest = completedFuture(0L);
    private boolean latestIsSent = true;

    /** The health check waits as a granted claim does, so that it fails whenever claims do. */
    @Override
    public CompletableFuture<Object> send(Command command) {
        Script script = command.script();
        return wire.send(command)
                .thenCompose(reply -> reply instanceof byte[] bytes
                                && (script == Script.CHECK || (GRANTING.contains(script) && bytes[0] == 'G'))
                        ? nextWait().thenApply(answer -> confirmed(reply, answer))
                        : completedFuture(reply));
    }

    private Object confirmed(Object reply, Object answer) {
        if (answer instanceof Exception error) {
            // Without its code, such as NOPERM, which would say that the script itself had no effect.
            String why = String.valueOf(error.getMessage()).replaceFirst("^[A-Z]+ ", "");
            return new StoreException("Redis refuses the WAIT that min-replicas needs: " + why, true);
        }
        return (Long) answer >= wanted
                ? reply
                : new StoreException(answer + " of " + wanted + " replicas confirmed a write in time", true);
    }

    /** One WAIT at a time: each holds the socket up, and while replicas are away their times would add up. */
    private CompletableFuture<Object> nextWait() {
        CompletableFuture<Object> earlier;
        CompletableFuture<Object> next;
        CompletableFuture<Boolean> turn = new CompletableFuture<>();
        synchronized (this) {
            if (!latestIsSent && !latest.isDone()) {
                return latest;
            }
            earlier = latest;
            next = turn.thenCompose(now -> sendWait());
            latest = next;
            latestIsSent = false;
        }
        earlier.whenComplete((answer, failure) -> turn.complete(true));
        return next;
    }

    private CompletableFuture<Object> sendWait() {
        synchronized (this) {
            latestIsSent = true;
        }
        // A third of the timeout leaves the calls behind this WAIT time for their own. Zero would wait for ever.
        return wire.send(Command.of("WAIT", wanted, Math.max(1, timeout.toMillis() / 3)));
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
