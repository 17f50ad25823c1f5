package dev.onceguard.test;

import dev.onceguard.Step;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;

/**
 * How one step fails, with an exception that says nothing of its effect.
 *
 * @param step as in a {@link Point}
 */
record Fault(Kind kind, int step) {
    enum Kind {
        BRIEFLY_BEFORE("%s failed for a while, before its effect"),
        BRIEFLY_AFTER("%s failed for a while, after its effect"),
        FOR_GOOD_BEFORE("%s failed for good, before its effect"),
        FOR_GOOD_AFTER("%s failed for good, after its effect"),
        LATE("%s timed out, and its provider booked it late");

        private final String words;

        Kind(String words) {
            this.words = words;
        }
    }

    private static final int BRIEF_CALLS = 2;

    boolean isForGood() {
        return kind == Kind.FOR_GOOD_BEFORE || kind == Kind.FOR_GOOD_AFTER;
    }

    boolean comesAfterEffect() {
        return kind == Kind.BRIEFLY_AFTER || kind == Kind.FOR_GOOD_AFTER;
    }

    /** Calls are counted from 1. */
    boolean strikes(int call) {
        return isForGood() || call <= (kind == Kind.LATE ? 1 : BRIEF_CALLS);
    }

    String of(String name) {
        return kind.words.replace("%s", name);
    }

    /** A transactional step fails in its database, and any other on its way to a provider. */
    static RuntimeException exception(Step<?> step) {
        String message = "The crash kit has failed this step";
        return step.transactional()
                ? new IllegalStateException(message)
                : new UncheckedIOException(new SocketTimeoutException(message));
    }
}
