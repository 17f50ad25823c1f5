package dev.onceguard.observe;

import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Threads;
import dev.onceguard.store.TimedStore;
import java.util.function.BooleanSupplier;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.springframework.beans.factory.SmartInitializingSingleton;

/** Stops start-up if the store may lose records, and warns if it is down. One that is down is judged before its first claim. */
@CommonsLog
@RequiredArgsConstructor
public final class StoreCheck implements SmartInitializingSingleton {
    // The first connection of a JVM may take longer than the store timeout.
    private static final int TRIES = 3;

    private final TimedStore store;
    private final BooleanSupplier onlyDebounces;

    @Override
    public void afterSingletonsInstantiated() {
        if (!onlyDebounces.getAsBoolean()) {
            requireDurability();
        }
        Threads.named("check").newThread(this::warnIfDown).start();
    }

    private void requireDurability() {
        for (int i = 0; i < TRIES; i++) {
            try {
                store.await(Store::checkDurability);
                return;
            } catch (StoreException e) {
                log.debug("The store could not be judged: " + e.getMessage());
            }
        }
    }

    private void warnIfDown() {
        try {
            store.await(Store::describe);
        } catch (StoreException e) {
            log.warn("The store cannot take claims at start-up: " + e.getMessage());
        }
    }
}
