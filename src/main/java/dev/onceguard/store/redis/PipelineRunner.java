package dev.onceguard.store.redis;

import static dev.onceguard.store.redis.Driver.Command.bytes;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.store.PendingCall;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.redis.Driver.Command;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Runs scripts on the guard's own connections. A call may be sent more than once, which every script allows. */
@SuppressWarnings("FutureReturnValueIgnored") // If a callback throws, the call ends by its caller's timeout.
final class PipelineRunner implements ScriptRunner {
    // A socket may have been closed unnoticed, and the next may lead to a primary that is just stepping down.
    private static final int MOST_SOCKETS = 3;
    private static final Pattern SLOT_MOVES = Pattern.compile("(MOVED|ASK|TRYAGAIN) ");
    private static final Executor SOON = CompletableFuture.delayedExecutor(10, MILLISECONDS, Runnable::run);

    private final Routes routes;
    private final Duration timeout;

    PipelineRunner(Driver driver, Duration timeout, int minReplicas) {
        this.routes = new Routes(driver, timeout, minReplicas);
        this.timeout = timeout;
    }

    @Override
    public CompletableFuture<byte[]> run(ScriptCall call) {
        Delivery delivery = new Delivery(call, System.nanoTime() + timeout.toNanos());
        delivery.send();
        return delivery.reply;
    }

    @Override
    public void close() {
        routes.close();
    }

    /** One call, from its first try to its reply. One try follows another, so it needs no lock. */
    @RequiredArgsConstructor
    private final class Delivery {
        private final ScriptCall call;
        private final long deadline;
        private volatile boolean abandoned;
        private final PendingCall<byte[]> reply = new PendingCall<>(() -> abandoned = true);
        private boolean sent;
        private boolean cached = true;
        private int lostSockets;

        void send() {
            try {
                Link link = routes.find(call);
                if (link == null) {
                    again(SOON, new TimeoutException("No primary is known yet"));
                } else {
                    // A large call's second try goes alone, so that one which Redis rejects cannot take it down.
                    long size = lostSockets > 0 && call.isLarge() ? Link.MOST_BYTES : call.size();
                    link.send(command(), size, this::mayGo).whenComplete(this::receive);
                }
            } catch (IOException e) {
                fail(e);
            }
        }

        private Command command() {
            List<byte[]> arguments = new ArrayList<>(2 + call.keysAndArguments().length);
            arguments.add(cached ? bytes(call.script().sha) : call.script().source);
            arguments.add(bytes(call.keyCount()));
            Collections.addAll(arguments, call.keysAndArguments());
            return new Command(cached ? "EVALSHA" : "EVAL", arguments, call.script());
        }

        private boolean mayGo() {
            sent = sent || reply.take();
            return sent && !abandoned;
        }

        private void receive(@Nullable Object result, @Nullable Throwable failure) {
            if (result instanceof byte[] bytes) {
                reply.complete(bytes);
            } else if (failure instanceof Link.Broken && ++lostSockets < MOST_SOCKETS) {
                again(Runnable::run, failure);
            } else if (!(result instanceof Exception error)) {
                fail(failure != null ? failure : new IllegalStateException("A script's reply is not a string"));
            } else if (cached && Script.failedWith("NOSCRIPT", error)) {
                cached = false;
                send();
            } else if (routes.isCluster
                    && SLOT_MOVES.matcher(String.valueOf(error.getMessage())).lookingAt()) {
                if (Script.failedWith("MOVED", error)) {
                    routes.lookSoon();
                }
                again(SOON, error);
            } else {
                fail(error);
            }
        }

        private void again(Executor when, Throwable cause) {
            if (System.nanoTime() - deadline < 0) {
                when.execute(this::send);
            } else {
                fail(cause);
            }
        }

        private void fail(Throwable cause) {
            reply.completeExceptionally(StoreException.from(cause, sent));
        }
    }
}
