package dev.onceguard.core;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.store.Claim;
import dev.onceguard.store.ClaimResult;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Submission;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import lombok.extern.apachecommons.CommonsLog;

/** Owns a run from claim to end. */
@CommonsLog
public final class Guard implements AutoCloseable {
    private final Store store;
    private final Settings settings;
    private final Backlog backlog = new Backlog();
    private final AtomicBoolean storeDown = new AtomicBoolean();

    public Guard(Store store, Settings settings) {
        this.store = store;
        this.settings = settings;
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
        throw new IdempotencyException(
                result instanceof ClaimResult.Refused refused ? refused.code() : RefusalCode.DUPLICATE);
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
        return backlog.size() == 0;
    }

    @Override
    public void close() {
        backlog.close();
    }
}
