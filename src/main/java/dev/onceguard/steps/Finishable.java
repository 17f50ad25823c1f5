package dev.onceguard.steps;

import dev.onceguard.run.GuardedCall;
import dev.onceguard.run.Policy;

/** A method that the background can call. */
public interface Finishable {
    Policy policy();

    /** Returns a call of it for this caller, which is yet to be given its arguments. The name is empty for an anonymous one. */
    Call callFor(String caller);

    /** A call that nobody waits for. */
    interface Call extends GuardedCall, AutoCloseable {
        @Override
        void close();
    }
}
