package dev.onceguard.webflux;

import dev.onceguard.CallerResolver;
import dev.onceguard.run.HandedCaller;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import reactor.core.scheduler.Schedulers;

/** The caller of blocking code in a WebFlux application. No thread belongs to a request there, so it can only be handed one. */
public final class CarriedCaller implements CallerResolver {
    private final CallerResolver handed = HandedCaller.before(() -> {
        Assert.state(
                !Schedulers.isInNonBlockingThread(),
                "This call blocks, and knows no caller on this thread. Make it through ReactiveIdempotencyGuard.blocking");
        return null;
    });

    /** The name is empty for an anonymous caller. */
    static <T extends @Nullable Object> T as(String name, Callable<T> code) throws Exception {
        HandedCaller.set(name);
        try {
            return code.call();
        } finally {
            HandedCaller.set(null);
        }
    }

    @Override
    public @Nullable String currentCaller() {
        return handed.currentCaller();
    }
}
