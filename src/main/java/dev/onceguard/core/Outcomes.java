package dev.onceguard.core;

import dev.onceguard.IdempotencyException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Tells whoever listens what the guard does. Nothing that it passes on is a user's text. */
public final class Outcomes {
    public interface Listener {
        void counted(String type, String outcome);

        void storeCalled(String step, long nanos);

        void leaseLost();
    }

    private final List<Listener> listeners = new CopyOnWriteArrayList<>();

    // A refusal rises through every guard around the one that made it, and counts only there.
    private static final ThreadLocal<@Nullable IdempotencyException> LAST_REFUSAL = new ThreadLocal<>();

    public void add(Listener listener) {
        listeners.add(listener);
    }

    public void count(String type, String outcome) {
        listeners.forEach(listener -> listener.counted(type, outcome));
    }

    public boolean isCounted(IdempotencyException refusal) {
        return refusal.equals(LAST_REFUSAL.get());
    }

    /** Counts the refusal, and returns it to be thrown. */
    public IdempotencyException refused(String type, IdempotencyException refusal) {
        if (!isCounted(refusal)) {
            LAST_REFUSAL.set(refusal);
            count(type, refusal.code().code());
        }
        return refusal;
    }

    <T> T timed(String step, Supplier<T> call) {
        long start = System.nanoTime();
        try {
            return call.get();
        } finally {
            long nanos = System.nanoTime() - start;
            listeners.forEach(listener -> listener.storeCalled(step, nanos));
        }
    }

    void leaseLost() {
        listeners.forEach(Listener::leaseLost);
    }
}
