package dev.onceguard.sweep;

import java.time.Duration;
import lombok.RequiredArgsConstructor;

/** Plays cases one after another on one rig, so that each meets what the others left in the pools. */
@RequiredArgsConstructor
final class Sweep implements AutoCloseable {
    private final WebServer server;
    private Rig rig;

    Findings play(Case plan) {
        try {
            return new Play(rig(), plan).run();
        } catch (RuntimeException stuck) {
            // What never came to rest would fail the later cases too.
            close();
            throw stuck;
        }
    }

    Rig rig() {
        if (rig == null) {
            rig = new Rig(server);
            // Loading classes must not use up a case's store-timeout.
            for (Shape shape : Shape.values()) {
                new Play(rig, new Case(shape, Fault.SLOW_STORE, Moment.RESPONSE, Duration.ZERO, Duration.ZERO)).run();
            }
        }
        return rig;
    }

    @Override
    public void close() {
        if (rig != null) {
            rig.close();
            rig = null;
        }
    }
}
