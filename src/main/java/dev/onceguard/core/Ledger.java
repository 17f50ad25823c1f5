package dev.onceguard.core;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Claim;
import dev.onceguard.store.ClaimResult;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** The core's one way to the store. It keeps leases alive, and sees that every end is written in the end. */
@CommonsLog
public final class Ledger implements AutoCloseable {
    private final Store store;
    final Outcomes outcomes;
    private final Backlog backlog = new Backlog();
    private final Leases leases;
    private final AtomicBoolean storeDown = new AtomicBoolean();

    public Ledger(Store store, Settings settings, Outcomes outcomes) {
        this.store = store;
        this.outcomes = outcomes;
        this.leases = new Leases(store, settings);
    }

    void issue(RecordId token, String value, Duration timeToLive) {
        try {
            store.issue(token, value, timeToLive);
        } catch (StoreException e) {
            throw unavailable(e);
        }
    }

    ClaimResult claim(Claim claim) {
        RecordId id = claim.id();
        try {
            backlog.flush(id);
        } catch (StoreException e) {
            throw unavailable(e);
        }
        ClaimResult result;
        try {
            result = outcomes.timed("claim", () -> store.claim(claim));
        } catch (StoreException e) {
            if (e.sent()) {
                // The store may apply the claim long after this. Its work never starts, so its client's retry must.
                UUID owner = claim.owner();
                backlog.abandon(id, () -> store.release(id, owner));
            }
            throw unavailable(e);
        }
        if (storeDown.get() && storeDown.getAndSet(false)) {
            log.info("The store answers again");
        }
        if (result instanceof ClaimResult.Granted && claim.mode() != Claim.Mode.SPEND) {
            leases.hold(claim);
        }
        return result;
    }

    /** A null answer means that the work's own transaction has made the record done. */
    void end(Claim claim, Verdict verdict, @Nullable Answer answer) {
        outcomes.count(claim.submission().type(), verdict == Verdict.DONE ? "executed" : "failed");
        if (verdict == Verdict.IN_DOUBT) {
            log.warn("The attempt " + claim.owner() + " of "
                    + claim.submission().type() + " ended in doubt, and must be settled within its retention");
        }
        try {
            if (verdict == Verdict.FAILED) {
                release(claim.id(), claim.owner());
            } else if (answer != null) {
                backlog.send(claim.id(), () -> {
                    if (!outcomes.timed(
                            "complete",
                            () -> verdict == Verdict.DONE ? store.complete(claim, answer) : store.doubt(claim))) {
                        lost(claim);
                    }
                });
            }
        } finally {
            leases.drop(claim);
        }
    }

    void release(RecordId id, UUID owner) {
        backlog.send(id, () -> store.release(id, owner));
    }

    void lost(Claim claim) {
        outcomes.leaseLost();
        log.warn("A run of " + claim.submission().type()
                + " ended after its record had passed to another attempt or an operator");
    }

    private IdempotencyException unavailable(StoreException cause) {
        if (!storeDown.getAndSet(true)) {
            log.warn("The store is unavailable, so guarded work is refused: " + cause.getMessage());
        }
        return new IdempotencyException(RefusalCode.STORE_UNAVAILABLE);
    }

    public int running() {
        return leases.size();
    }

    public int pending() {
        return backlog.size();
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
