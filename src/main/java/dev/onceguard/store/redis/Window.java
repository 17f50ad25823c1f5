package dev.onceguard.store.redis;

import java.util.ArrayDeque;
import java.util.Queue;
import lombok.RequiredArgsConstructor;

/** Lets calls go in order while few bytes are in flight, which bounds the driver's copies of arguments and replies. */
final class Window {
    static final int BYTES = 4 << 20;
    private static final int MOST_WAITING = 10_000;

    /** One sending of a call. It must leave, whether or not it was admitted. */
    @RequiredArgsConstructor
    static final class Turn {
        private final long bytes;
        private final Runnable send;
        private boolean admitted;
    }

    private final Queue<Turn> waiting = new ArrayDeque<>();
    private long used;

    /** Whether a thread is in {@link #admitWaiting}, which a call that ends at once would otherwise enter again. */
    private boolean admitting;

    /** Returns false if too many are waiting. */
    boolean enter(Turn turn) {
        synchronized (this) {
            if (!waiting.isEmpty() || !admit(turn)) {
                return waiting.size() < MOST_WAITING && waiting.add(turn);
            }
        }
        turn.send.run();
        return true;
    }

    /** Leaving twice does no harm. */
    void leave(Turn turn) {
        synchronized (this) {
            if (turn.admitted) {
                turn.admitted = false;
                used -= turn.bytes;
            } else {
                waiting.remove(turn);
            }
            if (admitting || waiting.isEmpty()) {
                return;
            }
            admitting = true;
        }
        try {
            admitWaiting();
        } catch (Throwable e) {
            synchronized (this) {
                admitting = false;
            }
            throw e;
        }
    }

    private void admitWaiting() {
        while (true) {
            Turn next;
            synchronized (this) {
                if (waiting.isEmpty() || !admit(waiting.element())) {
                    admitting = false;
                    return;
                }
                next = waiting.remove();
            }
            next.send.run();
        }
    }

    private boolean admit(Turn turn) {
        turn.admitted = used == 0 || used + turn.bytes <= BYTES;
        used += turn.admitted ? turn.bytes : 0;
        return turn.admitted;
    }
}
