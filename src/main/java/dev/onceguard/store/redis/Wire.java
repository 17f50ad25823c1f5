package dev.onceguard.store.redis;

import java.util.concurrent.CompletableFuture;

/** One of a driver's connections that the guard has to itself. A WAIT on the application's would hold up its other commands. */
interface Wire extends AutoCloseable {
    /**
     * Never blocks. The stage gives Redis's reply, or Redis's error as an {@link Exception}, and fails if the connection does.
     * Cancelling it drops a command that has not been written yet.
     */
    CompletableFuture<Object> send(Command command);

    boolean isOpen();

    /** A command has gone unanswered for the whole store timeout. */
    default void onSilence() {
        close();
    }

    /** Fails the commands that are in flight. May be called from any thread, and more than once. */
    @Override
    void close();
}
