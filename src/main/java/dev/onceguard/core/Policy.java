package dev.onceguard.core;

import dev.onceguard.OnCrash;
import dev.onceguard.OnDuplicate;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How one operation is guarded.
 *
 * @param waitFor zero for no wait
 * @param retention null for the property's
 */
public record Policy(
        String type,
        OnDuplicate onDuplicate,
        OnCrash onCrash,
        List<Class<? extends Throwable>> noRetryFor,
        Duration waitFor,
        @Nullable Duration retention) {}
