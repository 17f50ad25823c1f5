package dev.onceguard;

import java.time.Instant;

/** A bean of this type settles a run whose outcome is unknown, when a retry meets it. */
@FunctionalInterface
public interface DoubtResolver {
    /**
     * Finds out what became of the run, for example by asking a provider about its derived key. It is called on the
     * retry's thread, and several retries may ask at once. If it throws, the outcome stays unknown.
     */
    Resolution resolve(Doubt doubt);

    /** What became of a run. */
    enum Resolution {
        /** It took effect. Repeats get {@code duplicate}. */
        DONE,
        /** It may run again, and the retry does so. This cannot stop a first try that is merely paused. */
        RERUN,
        /** It is still not known. The retry gets {@code outcome_unknown}. */
        UNKNOWN
    }

    /**
     * A run that ended in doubt, or whose lease has lapsed.
     *
     * @param businessType the guarded operation's type
     * @param key its key or token
     * @param caller its caller; empty for an anonymous one, and for a key that is the same for everyone
     * @param attempt its number and derived key
     * @param startedAt when it was claimed, on its instance's clock
     */
    record Doubt(String businessType, String key, String caller, Attempt attempt, Instant startedAt) {
        @Override
        public String toString() {
            return "Doubt[" + businessType + "]";
        }
    }
}
