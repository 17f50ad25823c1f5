package dev.onceguard.core;

import java.time.Duration;
import java.util.List;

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
