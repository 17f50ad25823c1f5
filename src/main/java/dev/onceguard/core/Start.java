package dev.onceguard.core;

import dev.onceguard.store.Answer;

/** What the guard grants a submission that it does not refuse. */
public sealed interface Start permits Start.Replay, Run {
    /** The work is done, and this is its answer. */
    record Replay(Answer answer) implements Start {}
}
