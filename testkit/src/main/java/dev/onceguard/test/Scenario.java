package dev.onceguard.test;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The crashes of one operation in order, or how a step of it fails, and what its client does after the first. */
record Scenario(List<Point> crashes, @Nullable Fault fault, Fate fate) {
    static final Scenario CLEAN = new Scenario(List.of(), null, Fate.RETRIES);

    enum Fate {
        RETRIES("the client retried"),
        VANISHES("the client never returned"),
        RETURNS_LATE("the client returned once the background had ended it"),
        TIME_RUNS_OUT("the client never returned, and the time ran out");

        final String words;

        Fate(String words) {
            this.words = words;
        }
    }

    Scenario then(Point crash) {
        return new Scenario(Stream.concat(crashes.stream(), Stream.of(crash)).toList(), fault, fate);
    }
}
