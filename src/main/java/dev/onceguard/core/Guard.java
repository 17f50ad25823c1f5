package dev.onceguard.core;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.IdempotencyException;
import dev.onceguard.OnCrash;
import dev.onceguard.OnDuplicate;
import dev.onceguard.RefusalCode;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Claim;
import dev.onceguard.store.ClaimResult;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Submission;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import lombok.AccessLevel;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** Owns a run from claim to end. */
@CommonsLog
public final class Guard implements AutoCloseable {
    // A waiter asks often at first, when a double click's answer is near, and then spares the store.
    private static final long FIRST_PAUSE = MILLISECONDS.toNanos(10);
    private static final long LONGEST_PAUSE = MILLISECONDS.toNanos(200);

    private final Store store;
    private final Settings settings;
    private final Backlog backlog = new Backlog();
    private final AtomicBoolean storeDown = new AtomicBoolean();

    private final Leases leases;
    private final Semaphore waiters;

    // Owners count up from a random start, which is as unique as a random UUID for each and far cheaper.
    private final UUID instance = UUID.randomUUID();
    private final AtomicLong attempts = new AtomicLong(instance.getLeastSignificantBits());

    public Guard(Store store, Settings settings) {
        this.store = store;
        this.settings = settings;
        this.leases = new Leases(store, settings);
        this.waiters = new Semaphore(settings.waiters());
    }

    /** Grants a run or a replay, or throws the refusal. A run must be judged and then finished. */
    public Start begin(Policy policy, Submission submission) {
        Claim claim = new Claim(
                submission,
                new UUID(instance.getMostSignificantBits(), attempts.incrementAndGet()),
                policy.onCrash() == OnCrash.RERUN ? Claim.Mode.RERUN : Claim.Mode.HOLD,
                settings.lease(),
                requireNonNullElse(policy.retention(), settings.retention()),
                settings.tokenTtl(),
                System.currentTimeMillis());
        ClaimResult result = claim(claim);
        if (result.equals(ClaimResult.IN_PROGRESS) && !policy.waitFor().isZero()) {
            result = waitOut(claim, policy.waitFor());
        }
        if (result instanceof ClaimResult.Granted) {
            leases.hold(claim);
            return new Run(policy, claim);
        }
        if (result instanceof ClaimResult.Done done
                && done.answer().isPresent()
                && policy.onDuplicate() == OnDuplicate.REPLAY) {
            return new Start.Replay(done.answer());
        }
        throw refusal(result);
    }

    private ClaimResult waitOut(Claim claim, Duration patience) {
        ClaimResult result = ClaimResult.IN_PROGRESS;
        if (!waiters.tryAcquire()) {
            return result;
        }
        try {
            long deadline = System.nanoTime() + patience.toNanos();
            for (long pause = FIRST_PAUSE;
                    result.equals(ClaimResult.IN_PROGRESS);
                    pause = Math.min(2 * pause, LONGEST_PAUSE)) {
                long left = deadline - System.nanoTime();
                if (left <= 0 || Thread.currentThread().isInterrupted()) {
                    break;
                }
                LockSupport.parkNanos(Math.min(pause, left));
                result = claim(claim);
            }
            return result;
        } finally {
            waiters.release();
        }
    }

    /** Work that may start. Its lease is renewed until it is finished. */
    @RequiredArgsConstructor(access = AccessLevel.PRIVATE)
    public final class Run implements Start {
        private final Policy policy;
        private final Claim claim;
        private final AtomicReference<@Nullable Verdict> verdict = new AtomicReference<>();

        /** Fixes how the work ended. Nothing later changes it. */
        public void judge(Verdict ended) {
            verdict.compareAndSet(null, ended);
        }

        /** Sends the verdict to the store, or leaves it with the backlog. */
        public void finish(Answer answer) {
            Answer kept = policy.onDuplicate() == OnDuplicate.REPLAY ? answer : Answer.NONE;
            try {
                switch (requireNonNull(verdict.get())) {
                    case DONE -> backlog.send(claim.id(), () -> expectOwner(store.complete(claim, kept)));
                    case IN_DOUBT -> backlog.send(claim.id(), () -> expectOwner(store.doubt(claim)));
                    case FAILED -> release(claim.id(), claim.owner());
                }
            } finally {
                leases.drop(claim);
            }
        }

        private void expectOwner(boolean stillOwner) {
            if (!stillOwner) {
                log.warn("A run of " + policy.type()
                        + " ended after its record had passed to another attempt or an operator");
            }
        }
    }

    private static IdempotencyException refusal(ClaimResult result) {
        return new IdempotencyException(
                result instanceof ClaimResult.Refused refused ? refused.code() : RefusalCode.DUPLICATE);
    }

    void issue(RecordId token, String value, Duration timeToLive) {
        try {
            store.issue(token, value, timeToLive);
        } catch (StoreException e) {
            throw unavailable(e);
        }
    }

    /** Spends a token by hand, and returns the owner that can release it. */
    UUID spend(Submission token) {
        Claim claim = new Claim(
                token,
                UUID.randomUUID(),
                Claim.Mode.SPEND,
                settings.lease(),
                settings.retention(),
                settings.tokenTtl(),
                System.currentTimeMillis());
        ClaimResult result = claim(claim);
        if (result instanceof ClaimResult.Granted) {
            return claim.owner();
        }
        throw refusal(result);
    }

    void release(RecordId id, UUID owner) {
        backlog.send(id, () -> store.release(id, owner));
    }

    private ClaimResult claim(Claim claim) {
        RecordId id = claim.id();
        try {
            backlog.flush(id);
        } catch (StoreException e) {
            throw unavailable(e);
        }
        try {
            ClaimResult result = store.claim(claim);
            if (storeDown.get() && storeDown.getAndSet(false)) {
                log.info("The store answers again");
            }
            return result;
        } catch (StoreException e) {
            if (e.sent()) {
                // The store may apply the claim long after this. Its work never starts, so its client's retry must.
                UUID owner = claim.owner();
                backlog.abandon(id, () -> store.release(id, owner));
            }
            throw unavailable(e);
        }
    }

    private IdempotencyException unavailable(StoreException cause) {
        if (!storeDown.getAndSet(true)) {
            log.warn("The store is unavailable, so guarded work is refused: " + cause.getMessage());
        }
        return new IdempotencyException(RefusalCode.STORE_UNAVAILABLE);
    }

    /** Whether the store knows of everything that this instance has done. */
    public boolean isIdle() {
        return leases.size() == 0 && backlog.size() == 0;
    }

    @Override
    public void close() {
        leases.close();
        backlog.close();
    }
}
