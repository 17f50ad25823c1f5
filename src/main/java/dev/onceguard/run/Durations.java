package dev.onceguard.run;

import java.time.Duration;

/** The one rule for every duration that a user gives. */
public final class Durations {
    // Ten years: sums of these stay exact in Lua's doubles, and in a long of nanoseconds.
    private static final Duration LONGEST = Duration.ofDays(3650);

    private Durations() {}

    public static Duration checked(String name, Duration duration) {
        if (duration.compareTo(Duration.ofMillis(1)) < 0 || duration.compareTo(LONGEST) > 0) {
            throw new IllegalArgumentException(name + " must be from 1 ms to " + LONGEST.toDays() + " days");
        }
        return duration;
    }
}
