package dev.onceguard.core;

import java.util.List;
import java.time.Duration;

/** The properties that the core obeys. */
public record Settings(
        Duration tokenTtl,
        Duration retention,
        Duration lease,
        Duration runTime,
        int waiters,
        int tokensPerSecond,
        boolean refuseLateKeys,
        List<Class<? extends Throwable>> retryFor) {}
