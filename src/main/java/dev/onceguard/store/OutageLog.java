package dev.onceguard.store;

import java.time.Duration;
import java.util.function.LongSupplier;
import org.apache.commons.logging.Log;

/**
 * Logs the start and the end of an outage, once each. A store that has lost one shard fails and answers by turns, so
 * warnings keep a distance.
 */
final class OutageLog {
    static final Duration DISTANCE = Duration.ofSeconds(10);

    private final Log log;
    private final LongSupplier nanoTime;
    private volatile boolean down;
    private long quietUntil;

    OutageLog(Log log, LongSupplier nanoTime) {
        this.log = log;
        this.nanoTime = nanoTime;
        quietUntil = nanoTime.getAsLong();
    }

    synchronized void failed(Throwable failure) {
        long now = nanoTime.getAsLong();
        if (!down && now - quietUntil >= 0) {
            down = true;
            quietUntil = now + DISTANCE.toNanos();
            log.warn("The store is unavailable, so guarded work is refused: "
                    + StoreException.from(failure, true).getMessage());
        }
    }

    /** Every call that succeeds comes here, so it takes no lock unless there was an outage. */
    void answered() {
        if (down) {
            end();
        }
    }

    private synchronized void end() {
        if (down) {
            down = false;
            log.info("The store answers again");
        }
    }
}
