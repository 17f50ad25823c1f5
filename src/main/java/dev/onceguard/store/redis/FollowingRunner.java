package dev.onceguard.store.redis;

import dev.onceguard.store.Threads;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Opens its runner anew when the application's client has been replaced, as it is when a context is stopped and started. The
 * old one's threads may be gone by then, and its address or password changed.
 */
final class FollowingRunner implements ScriptRunner {
    private record Opened(@Nullable Object client, ScriptRunner runner) {}

    /** Gives null while the application has no client. */
    private final Supplier<@Nullable Object> client;

    private final Supplier<ScriptRunner> opener;
    private volatile Opened current;

    FollowingRunner(Supplier<@Nullable Object> client, Supplier<ScriptRunner> opener) {
        this.client = client;
        this.opener = opener;
        this.current = new Opened(client.get(), opener.get());
    }

    @Override
    public CompletableFuture<byte[]> run(ScriptCall call) {
        Object now = client.get();
        if (now != null && !now.equals(current.client())) {
            follow(now);
        }
        return current.runner().run(call);
    }

    private synchronized void follow(Object now) {
        Opened old = current;
        if (!now.equals(old.client())) {
            current = new Opened(now, opener.get());
            // Closing may wait, which the caller's thread must not.
            Threads.named("close").newThread(old.runner()::close).start();
        }
    }

    @Override
    public void close() {
        current.runner().close();
    }
}
