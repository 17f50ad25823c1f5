package dev.onceguard.store.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.store.PendingCall;
import dev.onceguard.store.StoreException;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** One call, from its queueing to its reply. It may be sent more than once, which every script allows. */
@SuppressWarnings("FutureReturnValueIgnored") // If a callback throws, the call ends by its timeout.
final class Delivery {
    // A socket may have been closed unnoticed, and the next may lead to a primary that is just stepping down.
    private static final int MOST_TRIES = 3;
    private static final Set<Script> GRANTING = Set.of(Script.SWAP, Script.HINT);
    private static final Executor SOON = CompletableFuture.delayedExecutor(10, MILLISECONDS, Runnable::run);

    final PendingCall<byte[]> reply = new PendingCall<>(this::abandon);

    private final ScriptCall call;
    private final Reconnector wires;
    private final Window window;
    private final int minReplicas;

    // One try follows another, so these need no lock.
    private boolean cached = true;
    private int failedTries;
    private volatile boolean sent;

    private volatile boolean abandoned;
    private volatile Window.@Nullable Turn turn;
    private volatile @Nullable CompletableFuture<Object> inFlight;

    Delivery(ScriptCall call, Reconnector wires, Window window, int minReplicas) {
        this.call = call;
        this.wires = wires;
        this.window = window;
        this.minReplicas = minReplicas;
    }

    void start() {
        // A large call's second try goes alone, so that it cannot go down again with one that Redis rejects.
        Window.Turn next =
                new Window.Turn(failedTries > 0 && call.isLarge() ? Window.BYTES : call.size(), this::connect);
        turn = next;
        if (!window.enter(next)) {
            fail(new IllegalStateException("Too many calls are waiting for Redis"));
        }
    }

    private void connect() {
        wires.get().whenComplete((wire, failure) -> {
            if (failure == null) {
                send(wire);
            } else {
                fail(failure);
            }
        });
    }

    private void send(WatchedWire wire) {
        sent = sent || reply.take();
        if (!sent || abandoned) {
            leave();
            return;
        }
        CompletableFuture<Object> answer = wire.send(Command.of(call, cached));
        inFlight = answer;
        (minReplicas == 0 ? answer : answer.thenCompose(result -> replicated(wire, result)))
                .whenComplete((result, failure) -> {
                    if (failure == null) {
                        receive(wire, result);
                    } else {
                        tryAgain(failure);
                    }
                });
    }

    /** The health check waits as a granted claim does, so that it fails whenever claims do. */
    private CompletableFuture<Object> replicated(WatchedWire wire, Object result) {
        return result instanceof byte[] bytes
                        && (call.script() == Script.CHECK || (GRANTING.contains(call.script()) && bytes[0] == 'G'))
                ? wire.replicas.confirm(minReplicas, bytes)
                : completedFuture(result);
    }

    private void receive(Wire wire, @Nullable Object result) {
        if (result instanceof byte[] bytes) {
            leave();
            reply.complete(bytes);
        } else if (!(result instanceof Exception error)) {
            fail(new IllegalStateException("A script's reply is not a string"));
        } else if (cached && Script.failedWith("NOSCRIPT", error)) {
            cached = false;
            connect();
        } else if (Script.failedWith("TRYAGAIN", error)) {
            // The slot is moving between cluster nodes.
            SOON.execute(this::connect);
        } else if (Script.failedWith("READONLY", error)) {
            // The primary has become a replica, and a new socket may find its successor.
            wire.close();
            tryAgain(error);
        } else if (Script.failedWith("Protocol error", error)) {
            // Redis closes the socket after this, and the next call should not take the blame.
            wire.close();
            fail(error);
        } else {
            fail(error);
        }
    }

    private void tryAgain(Throwable cause) {
        if (abandoned) {
            leave();
        } else if (++failedTries >= MOST_TRIES) {
            fail(cause);
        } else {
            leave();
            start();
        }
    }

    private void fail(Throwable cause) {
        leave();
        reply.completeExceptionally(StoreException.from(cause, sent));
    }

    private void abandon() {
        abandoned = true;
        CompletableFuture<Object> answer = inFlight;
        if (answer != null) {
            answer.cancel(false);
        }
        leave();
    }

    private void leave() {
        window.leave(requireNonNull(turn));
    }
}
