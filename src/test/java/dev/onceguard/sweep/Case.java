package dev.onceguard.sweep;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/**
 * One fault at one moment.
 *
 * @param jitter the time between the fault and the request going on, whichever is first
 * @param storeDelay what a slow store adds in each direction
 */
record Case(Shape shape, Fault fault, Moment moment, Duration jitter, Duration storeDelay) {
    /** Every case. The seed chooses only their order and their times. */
    static List<Case> all(long seed) {
        Random random = new Random(seed);
        List<Case> cases = new ArrayList<>();
        for (Shape shape : Shape.values()) {
            for (Fault fault : Fault.values()) {
                for (Moment moment : Moment.values()) {
                    if (shape.passes(moment) && fault.canStrike(moment)) {
                        // Mostly under a millisecond, which is how long a step between two moments takes.
                        Duration jitter = Duration.ofNanos(random.nextInt(100_000 << random.nextInt(8)));
                        cases.add(new Case(shape, fault, moment, jitter, Duration.ofMillis(random.nextInt(2, 10))));
                    }
                }
            }
        }
        Collections.shuffle(cases, random);
        return cases;
    }

    @Override
    public String toString() {
        return shape + " " + fault + " " + moment;
    }
}
