package dev.onceguard.budget;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.record.Edit;
import java.lang.ref.Cleaner;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Bounds the memory of all the bodies and answers that the guard holds at once. */
@RequiredArgsConstructor
@SuppressWarnings("NonAtomicVolatileUpdate") // Every update holds the lock. Only reads go without it.
public final class BufferBudget {
    /** A body or an answer up to this size is not counted, so it never waits. A server's own buffers for a request are larger. */
    public static final int SMALL = Edit.SMALL_ANSWER;

    // Long enough for other requests to end, and short enough that a client's retry is not much slower.
    private static final long PATIENCE = SECONDS.toNanos(1);

    private static final Cleaner CLEANER = Cleaner.create();

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition roomFreed = lock.newCondition();
    private final long total;
    private volatile long used;

    /** The least budget in which one call can hold this many bytes. */
    public static long neededFor(long bytes) {
        return (bytes + 2 * Buffer.LARGEST_CHUNK) * 4 / 3 + 1;
    }

    public Account open() {
        return new Account();
    }

    public long used() {
        return used;
    }

    private void giveBack(AtomicLong held, long bytes) {
        lock.lock();
        try {
            long freed = Math.min(bytes, held.get());
            held.addAndGet(-freed);
            used -= freed;
            roomFreed.signalAll();
        } finally {
            lock.unlock();
        }
    }

    /** Apart from the account, which the cleaner must not keep alive. */
    private Cleaner.Cleanable giveBackOnceLost(Account account, AtomicLong held) {
        return CLEANER.register(account, () -> giveBack(held, Long.MAX_VALUE));
    }

    /** What one call holds. All of it goes back when the account is closed, or is lost with work that can never end. */
    public final class Account implements AutoCloseable {
        private final AtomicLong held = new AtomicLong();
        private volatile boolean closed;
        private long patience = PATIENCE;

        /** Null until the first take, which most calls never make. */
        private volatile Cleaner.@Nullable Cleanable cleanup;

        boolean tryTake(long bytes) {
            return take(bytes, false);
        }

        /** Makes room for an answer that is in memory already. A small one needs none. */
        public boolean tryHold(int answerSize) {
            return answerSize <= SMALL || tryTake(answerSize);
        }

        /** Waits briefly for room, and otherwise throws a refusal that the client may retry. */
        public void take(long bytes) {
            if (!take(bytes, true)) {
                throw noRoom();
            }
        }

        /** Whether this many bytes would fit if no other call held any. */
        public boolean couldEverTake(long bytes) {
            return fits(bytes, held.get());
        }

        private boolean take(long bytes, boolean wait) {
            lock.lock();
            try {
                // Before closed is read. So close() either is seen here, or finds this and waits for the lock.
                if (cleanup == null) {
                    cleanup = giveBackOnceLost(this, held);
                }
                while (wait && patience > 0 && !fits(bytes, used)) {
                    patience = roomFreed.awaitNanos(patience);
                }
                if (closed || !fits(bytes, used)) {
                    return false;
                }
                held.addAndGet(bytes);
                used += bytes;
                return true;
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                return false;
            } finally {
                lock.unlock();
            }
        }

        /** A call must leave as much free as it holds, up to a quarter of the budget. So large ones leave room for smaller ones. */
        private boolean fits(long bytes, long inUse) {
            return total - inUse - bytes >= Math.min(held.get() + bytes, total / 4);
        }

        public void giveBack(long bytes) {
            if (bytes > 0) {
                BufferBudget.this.giveBack(held, bytes);
            }
        }

        @Override
        public void close() {
            closed = true;
            Cleaner.Cleanable taken = cleanup;
            if (taken != null) {
                taken.clean();
            }
        }
    }

    public static IdempotencyException noRoom() {
        return new IdempotencyException(
                RefusalCode.STORE_UNAVAILABLE,
                "The server has no room for this request just now. Try again shortly with the same key.");
    }
}
