package dev.onceguard.run;

import dev.onceguard.record.Submission;
import org.jspecify.annotations.Nullable;

/** The span of one submission, or of one step. */
public interface Trace {
    Trace NONE = new Trace() {};

    /** Where a Reactor context has the current observation. */
    String CONTEXT_KEY = "micrometer.observation";

    /** Micrometer's, if the application traces. */
    default @Nullable Object observation() {
        return null;
    }

    /** Makes it the parent of what this thread does, and returns what undoes that. */
    default Runnable enter() {
        return () -> {};
    }

    /** Only the first outcome counts. */
    default void end(String outcome) {}

    /** Starts traces. */
    interface Source {
        /** The submission is null for work that has no key. */
        Trace start(Policy policy, @Nullable Submission submission);
    }
}
