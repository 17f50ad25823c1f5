package dev.onceguard.interleavings;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;

/** One history's clock, dice and threads. Only one thread runs at a time, and time passes only while all of them wait. */
final class Scheduler {
    private static final Executor THREADS = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "interleavings");
        thread.setDaemon(true);
        return thread;
    });

    private record Event(long at, long order, Runnable action) {}

    private record Waiter(BooleanSupplier ready, Semaphore turn) {}

    final Random dice;
    final List<String> trace = new ArrayList<>();

    private final Queue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::at).thenComparingLong(Event::order));
    private final List<Waiter> waiters = new ArrayList<>();
    private final Semaphore ownTurn = new Semaphore(0);
    private long now;
    private long order;

    Scheduler(long seed) {
        // Seeds that are neighbours would start alike.
        dice = new Random(seed * 0x9E3779B97F4A7C15L);
    }

    /** In milliseconds, like all times here. */
    long now() {
        return now;
    }

    boolean chance(int percent) {
        return dice.nextInt(100) < percent;
    }

    int upTo(int most) {
        return dice.nextInt(most + 1);
    }

    void note(String what) {
        trace.add(now + "\t" + what);
    }

    /** The action must not block. */
    void after(long delay, Runnable action) {
        events.add(new Event(now + delay, order++, action));
    }

    /** The action gets a thread, and may block. */
    void start(long delay, Runnable action) {
        after(delay, () -> {
            THREADS.execute(() -> {
                try {
                    action.run();
                } catch (Throwable e) {
                    note(Promises.BROKEN + "a thread has died of " + e + " at " + List.of(e.getStackTrace()));
                } finally {
                    ownTurn.release();
                }
            });
            ownTurn.acquireUninterruptibly();
        });
    }

    void sleep(long time) {
        long end = now + time;
        after(time, () -> {});
        await(() -> now >= end);
    }

    void await(BooleanSupplier ready) {
        if (!ready.getAsBoolean()) {
            Waiter waiter = new Waiter(ready, new Semaphore(0));
            waiters.add(waiter);
            ownTurn.release();
            waiter.turn().acquireUninterruptibly();
        }
    }

    /** Goes on until that time, and then for as long as a thread waits, up to a minute. */
    void runUntil(long end) {
        while (now < end || (!waiters.isEmpty() && now < end + 60_000)) {
            Event event = events.remove();
            now = event.at();
            event.action().run();
            for (int i = 0; i < waiters.size(); i++) {
                if (waiters.get(i).ready().getAsBoolean()) {
                    waiters.remove(i).turn().release();
                    ownTurn.acquireUninterruptibly();
                    i = -1;
                }
            }
        }
        if (!waiters.isEmpty()) {
            note(Promises.BROKEN + "a thread waits for ever");
        }
    }
}
