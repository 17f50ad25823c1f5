package dev.onceguard.run;

import dev.onceguard.record.Sender;
import java.time.Duration;
import java.util.List;

/**
 * The properties that the engine obeys.
 *
 * @param sender what each submission of this application has for a sender, besides its own
 */
public record Settings(
        Duration tokenTtl,
        Duration retention,
        Duration unfinishedRetention,
        Duration lease,
        Duration storeTimeout,
        Duration runTime,
        int waiters,
        int tokensPerSecond,
        int finishingThreads,
        boolean refuseLateKeys,
        List<Class<? extends Throwable>> retryFor,
        List<String> encryptionKeys,
        Sender sender) {
    /** Leaves the keys out. */
    @Override
    public String toString() {
        return "Settings[hidden]";
    }
}
