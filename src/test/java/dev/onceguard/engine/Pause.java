package dev.onceguard.engine;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.onceguard.testing.Call;
import dev.onceguard.testing.Reply;
import java.util.concurrent.CompletableFuture;

/** A place in some work, at which the first try that comes by waits for the test. */
final class Pause {
    private final CompletableFuture<Boolean> reached = new CompletableFuture<>();
    private final CompletableFuture<Boolean> over = new CompletableFuture<>();
    private CompletableFuture<Reply> reply;

    void here() {
        if (reached.complete(true)) {
            over.orTimeout(60, SECONDS).join();
        }
    }

    /** Sends the request, and returns once its work waits here. */
    void reach(Call call) {
        reply = call.start();
        reached.orTimeout(60, SECONDS).join();
    }

    Reply resume() {
        over.complete(true);
        return reply.join();
    }
}
