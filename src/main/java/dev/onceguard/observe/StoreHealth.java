package dev.onceguard.observe;

import dev.onceguard.store.Store;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.TimedStore;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/** Up while the store can take a claim. Boot 4 only, where {@code HealthIndicator} has this package. */
@RequiredArgsConstructor
public final class StoreHealth implements HealthIndicator {
    private final TimedStore store;

    @Override
    public Health health() {
        try {
            return Health.up().withDetails(store.await(Store::describe)).build();
        } catch (StoreException e) {
            return Health.down()
                    .withDetail("error", String.valueOf(e.getMessage()))
                    .build();
        }
    }
}
