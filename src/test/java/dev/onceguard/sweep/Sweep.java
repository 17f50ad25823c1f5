package dev.onceguard.sweep;

import java.time.Duration;
import lombok.RequiredArgsConstructor;

/** Plays cases one after another on one rig, so that each meets what the others left in the pools. */
@RequiredArgsConstructor
final class Sweep implements AutoCloseable {
    private final WebServer server;
    private Rig rig;

    /** After a disconnect Tomcat may drop another connection, with no guard too. A case that this stops is played anew. */
    Findings play(Case plan) {
        return play(plan, server == WebServer.TOMCAT ? 3 : 1);
    }

    private Findings play(Case plan, int tries) {
        try {
            return new Play(rig(), plan).run();
        } catch (RuntimeException stuck) {
            // What never came to rest would fail the later cases too.
            close();
            if (tries == 1) {
                throw stuck;
            }
            return play(plan, tries - 1);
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
