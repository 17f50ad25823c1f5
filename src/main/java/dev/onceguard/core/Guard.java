package dev.onceguard.core;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.IdempotencyException;
import dev.onceguard.OnDuplicate;
import dev.onceguard.RefusalCode;
import dev.onceguard.store.Claim;
import dev.onceguard.store.ClaimResult;
import dev.onceguard.store.FoundRecord;
import dev.onceguard.store.Submission;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Decides whether a submission runs, waits, replays or is refused. Every way in to the library comes through here. */
public final class Guard {
    private static final boolean SPRING_TX = ClassUtils.isPresent(
            "org.springframework.transaction.support.TransactionSynchronization", Guard.class.getClassLoader());

    // A waiter asks often at first, when a double click's answer is near, and then spares the store.
    private static final long FIRST_PAUSE = MILLISECONDS.toNanos(10);
    private static final long LONGEST_PAUSE = MILLISECONDS.toNanos(200);

    private final Ledger ledger;
    private final Doubts doubts;
    private final Settings settings;
    private final @Nullable LocalTransactions transactions;
    private final Semaphore waiters;

    // Owners count up from a random start, which is as unique as a random UUID for each and far cheaper.
    private final UUID instance = UUID.randomUUID();
    private final AtomicLong attempts = new AtomicLong(instance.getLeastSignificantBits());

    /** Transactions are null unless the store can take part in them. */
    public Guard(Ledger ledger, Doubts doubts, Settings settings, @Nullable LocalTransactions transactions) {
        this.ledger = ledger;
        this.doubts = doubts;
        this.settings = settings;
        this.transactions = transactions;
        this.waiters = new Semaphore(settings.waiters());
    }

    public Outcomes outcomes() {
        return ledger.outcomes;
    }

    /** Throws an IllegalArgumentException if this guard cannot carry the policy out. */
    public void check(Policy policy) {
        if (policy.transactional()) {
            if (transactions == null) {
                throw new IllegalArgumentException("transactional needs the JDBC store. Set onceguard.store=jdbc");
            }
            transactions.check(policy);
        }
    }

    /** Grants a run or a replay, or throws the refusal. */
    public Start begin(Policy policy, Submission submission) {
        Claim claim = claim(
                submission,
                new UUID(instance.getMostSignificantBits(), attempts.incrementAndGet()),
                policy.reruns() ? Claim.Mode.RERUN : Claim.Mode.HOLD,
                requireNonNullElse(policy.retention(), settings.retention()));
        FoundRecord uncommitted = SPRING_TX ? TransactionWatch.uncommitted(claim.id()) : null;
        ClaimResult result = uncommitted != null ? uncommitted.decide(claim) : ledger.claim(claim);
        if (result.equals(ClaimResult.IN_PROGRESS) && policy.waitFor() != null) {
            result = waitOut(claim, policy.waitFor());
        }
        if (result instanceof ClaimResult.Refused refused
                && refused.code() == RefusalCode.OUTCOME_UNKNOWN
                && doubts.askResolvers(claim.id())) {
            result = ledger.claim(claim);
        }
        if (result instanceof ClaimResult.Granted granted) {
            return start(policy, new Run(ledger, policy, claim, granted.number()));
        }
        if (result instanceof ClaimResult.Done done
                && done.answer().isPresent()
                && policy.onDuplicate() == OnDuplicate.REPLAY) {
            return new Start.Replay(done.answer());
        }
        throw refusal(result);
    }

    /** Spends a token by hand, and returns the owner that can release it. */
    UUID spend(Submission token) {
        Claim claim = claim(token, UUID.randomUUID(), Claim.Mode.SPEND, settings.retention());
        ClaimResult result = ledger.claim(claim);
        if (result instanceof ClaimResult.Granted) {
            return claim.owner();
        }
        throw refusal(result);
    }

    private Claim claim(Submission submission, UUID owner, Claim.Mode mode, Duration retention) {
        return new Claim(
                submission, owner, mode, settings.lease(), retention, settings.tokenTtl(), System.currentTimeMillis());
    }

    /** The claim came first and has given its connection back, so a run never needs two. */
    private Run start(Policy policy, Run run) {
        try {
            LocalTransactions.Open own =
                    policy.transactional() ? requireNonNull(transactions).open(policy) : null;
            if (SPRING_TX && TransactionWatch.watch(run)) {
                run.enlist(own);
            }
            return run;
        } catch (RuntimeException e) {
            ledger.end(run.claim, Verdict.FAILED, null);
            throw e;
        }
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
                result = ledger.claim(claim);
            }
            return result;
        } finally {
            waiters.release();
        }
    }

    private static IdempotencyException refusal(ClaimResult result) {
        return new IdempotencyException(
                result instanceof ClaimResult.Refused refused ? refused.code() : RefusalCode.DUPLICATE);
    }
}
